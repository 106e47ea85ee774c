// Any of a vehicle's signals, from a month down to single samples.

import { apiUrl, path } from '../../core/api';
import { type Child, fill, h } from '../../core/dom';
import type { LatestSample } from '../../core/fleet';
import { dateTime, duration } from '../../core/format';
import type { Page } from '../../core/page';
import { input } from '../../ui/controls';
import { card, empty, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { type Stretch, dayPicker, stretchPicker } from '../../ui/pickers';
import { qualityLegend, signalChart } from '../../ui/signal-chart';
import { readTrace } from '../../ui/signal-data';
import { pickSignals, readLatest } from './latest';

const MOST_LISTED = 200, SHORTEST_S = 0.05;

function checklist(names: string[], chosen: Set<string>, onChange: () => void): Child {
  const list = h('div.checklist');
  const draw = () => fill(list, names
    .filter((name) => name.toLowerCase().includes(search.value.trim().toLowerCase()))
    .slice(0, MOST_LISTED)
    .map((name) => h('label.check', h('input', {
      type: 'checkbox', checked: chosen.has(name),
      onchange: () => {
        if (!chosen.delete(name)) chosen.add(name);
        onChange();
      },
    }), name)));
  const search = input('search', '', {
    type: 'search', placeholder: 'Find a signal', 'aria-label': 'Find a signal', oninput: draw,
  });
  draw();
  return card(null, search, list);
}

function plots(page: Page, name: string, latest: Map<string, LatestSample>, chosen: Set<string>) {
  const end = Math.floor(Math.max(...[...latest.values()].map((sample) => sample.time))) + 1;
  const { control, ...stretch } =
    stretchPicker(page, ['10 min', '1 h', '24 h', '7 days', '30 days'], '10 min', end);
  const { from, to } = stretch, span = to - from;
  const linkTo = (shown: Stretch) => page.with({
    from: shown.from.toFixed(3), to: Math.max(shown.to, shown.from + SHORTEST_S).toFixed(3),
  });
  const step = (label: string, picture: 'back' | 'forward' | 'plus' | 'minus', shown: Stretch) =>
    linkButton(label, linkTo(shown), picture, { isBare: true });
  const onZoom = (shown: Stretch) => (location.hash = linkTo(shown));
  const samples = [...chosen].flatMap((signal) => latest.get(signal) ?? []);
  return [
    h('div.filters', control, dayPicker(page),
      step('Earlier', 'back', { from: from - span / 2, to: to - span / 2 }),
      step('Later', 'forward', { from: from + span / 2, to: to + span / 2 }),
      step('Zoom in', 'plus', { from: from + span / 3, to: to - span / 3 }),
      step('Zoom out', 'minus', { from: from - span, to: to + span }),
      samples.length > 0 && linkButton('CSV',
        apiUrl(path`/vehicles/${name}/samples`, { signal: [...chosen], from, to, time: 'iso' }),
        'download', { file: `${name}.csv` })),
    card([`${duration(span)} from ${dateTime(from)}`, qualityLegend()],
      samples.length ? samples.map((sample) => load(page,
        () => readTrace(page, name, sample, stretch),
        (trace, scope) => signalChart(scope, trace, stretch, { onZoom }).element))
        : empty('Tick the signals to plot'),
      h('small', 'Drag over a chart to zoom in. Filled values and outliers show once single ',
        'samples do.')),
  ];
}

export function signals(page: Page, name: string): Child {
  return load(page, () => readLatest(page, name), (latest) => {
    if (!latest.size) return card(null, empty('No signals yet', 'It has not sent any data.'));
    const chosen = new Set(page.text('signal') ? page.all('signal')
      : pickSignals(latest, ['speed', 'rpm', 'fuel_level'], 3).map((sample) => sample.signal));
    const charts = h('div.stack');
    const draw = () => {
      page.remember({ signal: [...chosen] });
      fill(charts, plots(page, name, latest, chosen));
    };
    draw();
    return h('div.side-left', checklist([...latest.keys()], chosen, draw), charts);
  });
}
