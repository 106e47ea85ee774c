// A vehicle now: its live values, place, trouble codes and latest events.

import * as L from 'leaflet';
import { get } from '../../core/api';
import { type Child, color, fill, h } from '../../core/dom';
import { type LatestSample, readTracking } from '../../core/fleet';
import { MINUTE, ago, now } from '../../core/format';
import { type Page, link } from '../../core/page';
import { quantity } from '../../core/units';
import { createMap, pin } from '../../map/base';
import { showFencesInView } from '../../map/fences';
import { readTrack } from '../../map/track';
import { attempt } from '../../ui/controls';
import { badge, card, empty, facts, figures } from '../../ui/layout';
import { load } from '../../ui/load';
import { type EventPage, eventRows } from '../events/model';
import { readLatest } from './latest';

const HEADLINES = [
  ['speed', 'Speed'], ['rpm', 'Engine'], ['fuel_level', 'Fuel'], ['soc', 'Charge'],
  ['coolant', 'Coolant'], ['battery', 'Battery'], ['odometer', 'Odometer'],
] as const;
const MOST_LISTED = 300;

function valueOf(sample: LatestSample): string {
  if (sample.quality === 'invalid') return 'not available';
  const isPosition = sample.signal === 'lat' || sample.signal === 'lon';
  return sample.label ?? quantity(sample.value, sample.unit, isPosition ? 5 : undefined);
}

function valueList(name: string, samples: LatestSample[]): Child {
  if (!samples.length) return empty('No data yet', 'Values appear once its agent has connected.');
  const newest = Math.max(...samples.map((sample) => sample.time));
  return [
    h('div.value-list', facts(samples.slice(0, MOST_LISTED).map((sample) => [sample.signal, [
      newest - sample.time > 2 * MINUTE && h('small', `${ago(sample.time)} · `),
      h('a', { href: link(['vehicles', name, 'signals'], { signal: sample.signal }) },
        valueOf(sample)),
    ]]))),
    h('small', `Last data ${ago(newest)}.`,
      samples.length > MOST_LISTED && ' It has more signals: see the tab Signals.'),
  ];
}

function whereabouts(page: Page, name: string, codes: HTMLElement): HTMLElement {
  const box = createMap(page, `Where ${name} is`);
  showFencesInView(page, box.map);
  const line = L.polyline([], { color: color('accent'), weight: 3, opacity: 0.5 }).addTo(box.map);
  let marker: L.CircleMarker | undefined;
  void page.repeat(2000, async () => {
    const vehicle = await readTracking(page, name).catch(() => null);
    if (!vehicle) return; // the heading shows why
    fill(codes, vehicle.trouble_codes.length
      ? vehicle.trouble_codes.map((code) => badge(code, 'warn')) : h('span.quiet', 'None'));
    if (vehicle.lat === null || vehicle.lon === null) return;
    const here = L.latLng(vehicle.lat, vehicle.lon);
    if (!marker) {
      box.fit(here.toBounds(2000));
      const to = (vehicle.time ?? now()) + 1;
      await attempt(async () =>
        line.setLatLngs(await readTrack(page, name, { from: to - 10 * MINUTE, to })));
      if (page.signal.aborted) return;
      marker = pin(here).addTo(box.map);
    }
    line.addLatLng(here);
    marker.setLatLng(here).setStyle({ fillColor: color(vehicle.status) });
    box.map.panInside(here, { padding: [40, 40], animate: false });
  });
  return box.element;
}

export function overview(page: Page, name: string): Child {
  const headlines = h('div.loaded'), codes = h('div.inline');
  const values = load(page, async () => [...(await readLatest(page, name)).values()], (samples) => {
    fill(headlines, samples.length > 0 && figures(HEADLINES.map(([signal, label]) => {
      const sample = samples.find((each) => each.signal === signal);
      return !!sample && [label, quantity(sample.value, signal === 'rpm' ? 'rpm' : sample.unit,
        signal === 'battery' ? 1 : 0)];
    })));
    return valueList(name, samples);
  }, 1000);
  const recent = load(page, () => get<EventPage>(page, '/events', { vehicle: name, limit: 5 }),
    ({ events }) => (events.length ? eventRows(events, false) : h('span.quiet', 'None')), 10_000);
  return [
    headlines,
    h('div.side-right', whereabouts(page, name, codes),
      h('div.stack', card('Trouble codes', codes), card('Latest events', recent))),
    card('Live values', values),
  ];
}
