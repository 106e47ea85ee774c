// One event, with the signals and the track around it.

import * as L from 'leaflet';
import { get } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { vehicleLink } from '../../core/fleet';
import { MINUTE, clockExact, date, now, place } from '../../core/format';
import { type Page, link } from '../../core/page';
import type { Scope } from '../../core/scope';
import { quantity } from '../../core/units';
import { createMap, pin } from '../../map/base';
import { showFencesInView } from '../../map/fences';
import { readTrack, showTrack } from '../../map/track';
import { card, empty, facts, heading, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import type { Stretch } from '../../ui/pickers';
import { qualityLegend, signalChart } from '../../ui/signal-chart';
import { itemAt, readTrace } from '../../ui/signal-data';
import { pickSignals, readLatest } from '../vehicles/latest';
import { type EventPage, type FleetEvent, eventFacts, eventPlace, eventTitle } from './model';
import { verdictControls } from './verdict';

/** By type: the signals that tell its story, and how far around it they do. */
const CONTEXTS: [types: RegExp, signals: string[], aroundS: number][] = [
  [/fuel_leak|consumption/, ['fuel_level', 'fuel_rate', 'speed'], 180 * MINUTE],
  [/fuel/, ['fuel_level', 'speed', 'ignition'], 30 * MINUTE],
  [/harsh|crash/, ['speed', 'accel_x', 'accel_y'], 30],
  [/revving|idling/, ['rpm', 'speed'], 5 * MINUTE],
  [/battery/, ['battery', 'ignition'], 30 * MINUTE],
];

function signalsAround(scope: Scope, event: FleetEvent, wanted: string[], stretch: Stretch): Child {
  return load(scope, async () => {
    const samples = pickSignals(await readLatest(scope, event.vehicle), wanted, 4);
    return Promise.all(samples.map((sample) => readTrace(scope, event.vehicle, sample, stretch)));
  }, (traces, part) => {
    const explore = link(['vehicles', event.vehicle, 'signals'],
      { ...stretch, signal: traces.map((trace) => trace.signal) });
    return card(['Signals around it', linkButton('Explore', explore)],
      traces.length ? traces.map((trace, i) =>
        signalChart(part, trace, stretch, { mark: event.time, height: i ? 120 : 220 }).element)
        : empty('The vehicle has no signals'),
      qualityLegend());
  });
}

function placeOf(scope: Scope, event: FleetEvent): Child {
  const around = { from: event.time - MINUTE, to: event.time + MINUTE };
  return load(scope, () => readTrack(scope, event.vehicle, around), (track, part) => {
    const at = eventPlace(event) ?? itemAt(track, event.time);
    if (!at) return null;
    const box = createMap(part, 'Where it happened');
    showFencesInView(part, box.map);
    showTrack(box, track);
    pin(at, 'bad').addTo(box.map);
    box.fit(L.latLng(at).toBounds(1200));
    return box.element;
  });
}

function drawEvent(scope: Scope, event: FleetEvent): Child {
  const [, wanted, aroundS] = CONTEXTS.find(([types]) => types.test(event.type)) ??
    [null, [...Object.keys(event.fields).filter((name) => !/^(lat|lon)$/.test(name)), 'speed'],
      MINUTE];
  const stretch = {
    from: event.time - aroundS, to: Math.max(event.time + 1, Math.min(event.time + aroundS, now())),
  };
  const at = eventPlace(event);
  return [
    heading(eventTitle(event), {
      back: ['Events', link(['events'])], actions: verdictControls(event),
      detail: `${event.vehicle} · ${date(event.time)}, ${clockExact(event.time)}`,
    }),
    h('div.side-right',
      signalsAround(scope, event, [...new Set(wanted)], stretch),
      h('div.stack',
        card('Details', facts([
          ['Vehicle', h('a', { href: vehicleLink(event.vehicle) }, event.vehicle)],
          ['Driver', event.driver], ...eventFacts(event), !!at && ['Place', place(...at)],
          event.relevance != null &&
            ['Such events get confirmed', quantity(100 * event.relevance, '%', 0)],
        ])),
        placeOf(scope, event))),
  ];
}

export function eventDetail(page: Page, vehicle: string, id: string): Child {
  const time = page.number('time') ?? 0;
  return load(page,
    () => get<EventPage>(page, '/events', { vehicle, from: time - 1, to: time + 1, limit: 1000 }),
    ({ events }, scope) => {
      const event = events.find((each) => each.id === id);
      return event ? drawEvent(scope, event) : [
        heading('No such event', { back: ['Events', link(['events'])] }),
        card(null, empty('It is gone', 'Late data may have withdrawn it, or it has been erased.')),
      ];
    });
}
