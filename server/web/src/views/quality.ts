// Data quality: a heat map over time, of signals, and within one of models, versions and vehicles.

import { EMPTY, type Query, get } from '../core/api';
import { type Child, h } from '../core/dom';
import { DAY, HOUR, MINUTE, clock, dateTime, day, number, sentence } from '../core/format';
import { type Page, type View, link } from '../core/page';
import { quantity } from '../core/units';
import { card, empty, figures, heading, legend, linkButton, notice } from '../ui/layout';
import { load } from '../ui/load';
import { type Stretch, groupPicker, stretchPicker } from '../ui/pickers';
import { table } from '../ui/table';

const LEVELS = ['signal', 'model', 'version', 'vehicle'] as const;
type Level = (typeof LEVELS)[number];
const FAULTS = ['missing', 'invalid', 'outlier'] as const;
const COUNTS = ['expected', ...FAULTS, 'filled', 'late', 'duplicate'] as const;
type Counts = Record<(typeof COUNTS)[number], number>;
type Row = Counts & Record<Level, string> & { time: number; good_pct: number };

interface Alert {
  time: number;
  signal: string;
  model: string;
  version: string;
  invalid_pct: number;
  usual_pct: number;
}

/** The least share of good samples for each shade. */
const GRADES_PCT = [99.5, 98, 90, 0];
const MOST_ROWS = 40;
/** Stands in a link for a model or version that is not known. */
const UNKNOWN = '(unknown)';

function stepOf({ from, to }: Stretch): [name: string, seconds: number] {
  if (to - from <= HOUR) return ['minute', MINUTE];
  return to - from <= 2 * DAY ? ['hour', HOUR] : ['day', DAY];
}

function filtersOf(page: Page): Query {
  const chosen = LEVELS.filter((level) => page.text(level))
    .map((level) => [level, page.text(level) === UNKNOWN ? EMPTY : page.text(level)]);
  return { ...Object.fromEntries(chosen), group: page.text('group') };
}

function deeperLink(page: Page, level: Level, name: string, stretch: Stretch | null): string {
  return level === 'vehicle'
    ? link(['vehicles', name, 'signals'], { signal: page.text('signal'), ...stretch })
    : page.with({ [level]: name || UNKNOWN });
}

function cell(row: Row | undefined, href: string): HTMLElement {
  if (!row?.expected) return h('td', h('span.cell.grade-none'));
  const faults = FAULTS.filter((name) => row[name]).map((name) => `, ${number(row[name])} ${name}`);
  const text = `${dateTime(row.time)}: ${number(row.good_pct, 1)}% good${faults.join('')}`;
  const grade = GRADES_PCT.findIndex((least) => row.good_pct >= least);
  return h('td',
    h(`a.cell.grade-${grade}`, { href, title: text, 'aria-label': text, tabindex: -1 }));
}

function heatMap(page: Page, level: Level, sums: Row[], cells: Row[], stretch: Stretch): Child {
  const [, stepS] = stepOf(stretch);
  const first = Math.floor(stretch.from / stepS) * stepS;
  const times = Array.from({ length: Math.min(400, Math.ceil((stretch.to - first) / stepS)) },
    (_, i) => first + i * stepS);
  const found = new Map(cells.map((row) => [`${row.time} ${row[level]}`, row]));
  const labelEvery = Math.ceil(times.length / 8);
  // A day is UTC's, and its noon has the same date nearly everywhere.
  const label = (time: number) => (stepS === DAY ? day(time + DAY / 2) : clock(time));
  return h('div.scroller', h('table.heat',
    h('thead', h('tr', h('th'),
      times.map((time, i) => h('th', { class: i % (3 * labelEvery) > 0 && 'between' },
        i % labelEvery === 0 && i < times.length - labelEvery / 2 && label(time))),
      h('th.number', 'Good'))),
    h('tbody', sums.map((sum) => h('tr',
      h('td', h('a', { href: deeperLink(page, level, sum[level], stretch), title: sum[level] },
        sum[level] || UNKNOWN)),
      times.map((time) => cell(found.get(`${time} ${sum[level]}`),
        deeperLink(page, level, sum[level], { from: time, to: time + stepS }))),
      h('td.number', quantity(sum.good_pct, '%', 1)))))));
}

function totalFigures(total: Row | undefined): Child {
  if (!total) return null;
  return figures([
    ['Good', quantity(total.good_pct, '%', 2), `of ${number(total.expected)} expected`],
    ['Missing', number(total.missing)],
    ['Not available', number(total.invalid)], ['Outliers', number(total.outlier)],
    ['Filled', number(total.filled)],
    ['Late', number(total.late), `${number(total.duplicate)} duplicates`],
  ]);
}

function countsTable(level: Level, sums: Row[]): Child {
  return table(sums, [
    { title: sentence(level), kind: 'prose', cell: (row) => row[level] || UNKNOWN },
    ...COUNTS.map((name, i) => ({
      title: sentence(name), kind: 'number' as const, minor: i === 0 || i > 3,
      order: (row: Row) => row[name], cell: (row: Row) => number(row[name]),
    })),
  ]);
}

function alertNotices(page: Page, alerts: Alert[]): Child {
  return alerts.slice(0, 3).map(({ time, signal, model, version, ...shares }) => notice('warn',
    h('a', { href: page.with({ signal, model: model || UNKNOWN, version: null }) }, signal),
    ` was ${number(shares.invalid_pct)}% invalid from ${dateTime(time)}`,
    version && `, on version ${version}`, `; usually ${number(shares.usual_pct)}%.`));
}

export const quality: View = (page) => {
  const { control, ...stretch } = stretchPicker(page, ['1 h', '24 h', '7 days', '30 days'], '24 h');
  const level = LEVELS.find((each) => !page.text(each)) ?? 'vehicle';
  const query = { ...filtersOf(page), ...stretch };
  const read = async (more: Query) =>
    (await get<{ rows: Row[] }>(page, '/quality', { ...query, ...more })).rows;
  async function readAll() {
    const sums = await read({ by: level, worst: MOST_ROWS });
    const by = { by: level, step: stepOf(stretch)[0], fresh: false };
    // A version may have thousands of vehicles, of which only the worst are shown.
    const cells = level === 'vehicle'
      ? (await Promise.all(sums.map(({ vehicle }) => read({ ...by, vehicle })))).flat()
      : await read(by);
    return { sums, cells, total: (await read({ by: 'fleet', fresh: false }))[0] };
  }
  const trail = LEVELS.filter((each) => page.text(each)).map((each) =>
    linkButton(`${sentence(each)}: ${page.text(each)}`, page.with({ [each]: null }), 'close'));
  return [
    heading('Data quality', {
      detail: 'Choose a signal to see its models, then their versions and vehicles.',
    }),
    h('div.filters', control, groupPicker(page), trail),
    load(page, () =>
      get<{ alerts: Alert[] }>(page, '/quality/alerts', { ...stretch, fresh: false }),
      ({ alerts }) => alertNotices(page, alerts)),
    load(page, readAll, ({ sums, cells, total }) => (sums.length ? [
      totalFigures(total),
      card([`By ${level}, the worst first`, legend([['grade-0', '99.5% good'], ['grade-1', '98%'],
        ['grade-2', '90%'], ['grade-3', 'Less'], ['grade-none', 'No data']])],
      heatMap(page, level, sums, cells, stretch)),
      card('Counts', countsTable(level, sums)),
    ] : card(null, empty('No data in this period')))),
  ];
};
