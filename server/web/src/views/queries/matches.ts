// A query's matches, in a list and on a map: those that are stored, or those of a try on history.

import * as L from 'leaflet';
import { type Query, get, path } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { clockExact, count, day } from '../../core/format';
import { link } from '../../core/page';
import type { Scope } from '../../core/scope';
import { createMap, pin, withTooltip } from '../../map/base';
import { showFencesInView } from '../../map/fences';
import { readTrack } from '../../map/track';
import { empty, notice } from '../../ui/layout';
import { load } from '../../ui/load';
import { itemAt } from '../../ui/signal-data';
import { type EventPage, type FleetEvent, eventPlace, eventSummary } from '../events/model';

const MOST_SHOWN = 200, MOST_LOOKED_UP = 40, AROUND_S = 30;

/** A match holds its inputs, and so a position only if it reads one. */
async function locate(scope: Scope, matches: FleetEvent[]): Promise<void> {
  await Promise.all(matches.filter((match) => !eventPlace(match)).slice(0, MOST_LOOKED_UP)
    .map(async (match) => {
      const around = { from: match.time - AROUND_S, to: match.time + AROUND_S };
      const fix = itemAt(await readTrack(scope, match.vehicle, around), match.time);
      Object.assign(match, { lat: fix?.lat, lon: fix?.lng });
    }));
}

function drawMatches(scope: Scope, matches: FleetEvent[]): Child {
  const when = (match: FleetEvent) => `${day(match.time)}, ${clockExact(match.time)}`;
  const signalsLink = ({ vehicle, time, fields }: FleetEvent) => link(
    ['vehicles', vehicle, 'signals'],
    { signal: Object.keys(fields), from: time - AROUND_S, to: time + AROUND_S });
  const pins = matches.flatMap((match) => {
    const at = eventPlace(match);
    return at ? withTooltip(pin(at, 'accent', 6), `${match.vehicle}, ${when(match)}`)
      .on('click', () => (location.hash = signalsLink(match))) : [];
  });
  const box = pins.length > 0 && createMap(scope, 'Map of the matches');
  if (box) {
    showFencesInView(scope, box.map);
    box.fit(L.featureGroup(pins).addTo(box.map).getBounds(), 15);
  }
  return [
    box && box.element,
    h('ul.rows.short', matches.map((match) => h('li', h('a', { href: signalsLink(match) },
      h('span.grow', h('span', h('strong', match.vehicle), ' ', h('small', eventSummary(match)))),
      h('small', when(match)))))),
  ];
}

export function storedMatches(scope: Scope, name: string): Child {
  return load(scope, async () => {
    const { events } =
      await get<EventPage>(scope, '/events', { type: `query.${name}`, limit: MOST_SHOWN });
    await locate(scope, events);
    return events;
  }, (events, part) => (events.length ? drawMatches(part, events)
    : empty('No matches yet', 'It looks at what is received while it is live.')));
}

export function trialMatches(scope: Scope, vehicle: string, query: Query): Child {
  return load(scope, async () => {
    const found = await get<{ matches: FleetEvent[]; more: boolean; missing: string[] }>(
      scope, path`/vehicles/${vehicle}/matches`, query);
    const shown = found.matches.slice(-MOST_SHOWN).reverse()
      .map((match) => ({ ...match, vehicle, type: 'query.' }));
    await locate(scope, shown);
    return { ...found, shown };
  }, ({ matches, more, missing, shown }, part) => [
    missing.length > 0 &&
      notice('warn', `${vehicle} sent no ${missing.join(', ')} in this period.`),
    h('p', h('strong', `${more ? 'Over ' : ''}${count(matches.length, 'match', 'matches')}`),
      ` in the history of ${vehicle}. Nothing was stored.`),
    shown.length > 0 && drawMatches(part, shown),
  ]);
}
