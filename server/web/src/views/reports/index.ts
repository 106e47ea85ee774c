import { h } from '../../core/dom';
import { DAY, TIME_ZONE, date, fromLocalIso, localIso, now } from '../../core/format';
import { type View, link } from '../../core/page';
import { type Options, button, input, picker } from '../../ui/controls';
import { heading, tabs } from '../../ui/layout';
import { groupPicker } from '../../ui/pickers';
import { scores } from './scores';
import { PROFIT, USE, totals } from './totals';

const TITLES = new Map([['fleet', 'Fleet'], ['scores', 'Drivers’ scores'], ['profit', 'Profit']]);
const SUBJECTS: Options =
  [['vehicle', 'By vehicle'], ['driver', 'By driver'], ['fleet', 'Whole fleet']];
const PERIODS: Options =
  [['all', 'In total'], ['day', 'By day'], ['week', 'By week'], ['month', 'By month']];

const dayOf = (time: number) => localIso(time).slice(0, 10);

export const reports: View = (page) => {
  const part = TITLES.has(page.parts[1] ?? '') ? page.parts[1] ?? '' : 'fleet';
  const midnight = (name: string, usual: number) =>
    fromLocalIso(page.text(name)) || (fromLocalIso(dayOf(usual)) as number);
  const from = midnight('first', now() - 6 * DAY), last = midnight('last', now());
  const to = fromLocalIso(dayOf(last + 1.5 * DAY)); // a day may have 23 or 25 hours
  const dayInput = (name: string, label: string, time: number) => {
    // A date is valid at each digit that is typed, so it counts once the typing has paused.
    const box = input(name, dayOf(time), {
      type: 'date', 'aria-label': label,
      onchange: page.debounce(800, () => page.go({ [name]: box.value })),
    });
    return box;
  };
  const isScores = part === 'scores';
  const by = page.text('by', part === 'fleet' ? 'vehicle' : 'driver');
  const period = page.text('period', 'all'), group = page.text('group');
  const kept = { first: page.text('first'), last: page.text('last'), group };
  return [
    heading('Reports', {
      detail: `${TITLES.get(part)}${group && `, group ${group}`}: ${date(from)} to ${date(last)}, `
        + `in ${TIME_ZONE}`,
      actions: button('Print', () => print(), { icon: 'print' }),
    }),
    tabs('Reports', [...TITLES].map(([each, title]) =>
      [title, link(['reports', each], kept), each === part])),
    h('div.filters',
      dayInput('first', 'First day', from), dayInput('last', 'Last day', last),
      picker('Rows', SUBJECTS.slice(0, isScores ? 2 : 3), by, (value) => page.go({ by: value })),
      !isScores && picker('Periods', PERIODS, period, (value) => page.go({ period: value })),
      groupPicker(page)),
    isScores ? scores(page, by, { from, to, group })
      : totals(page, part === 'profit' ? PROFIT : USE, { from, to, group, by, period }),
    part === 'profit' && h('small', 'Profit is fares less the fuel and running cost of driving at ',
      'work. Fuel cost includes driving off duty.'),
  ];
};
