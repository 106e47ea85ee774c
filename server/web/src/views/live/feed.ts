// The newest alerts beside the live map.

import { get } from '../../core/api';
import { fill, h } from '../../core/dom';
import type { Scope } from '../../core/scope';
import { attempt } from '../../ui/controls';
import { empty } from '../../ui/layout';
import { followEvents } from '../events/follow';
import { ALERT_TYPES, type EventPage, type FleetEvent, eventRows } from '../events/model';

const SHOWN = 30;

/** A larger fleet raises more events than anyone reads, so only the newest are fetched. */
const MOST_VEHICLES_STREAMED = 2000;

const ALERT =
  new RegExp(`^(${ALERT_TYPES.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`);

export function eventFeed(scope: Scope, group: string, fleetSize: number): HTMLElement {
  const list = h('div');
  let events: FleetEvent[] = [], shown: string | undefined;

  function merge(fresh: FleetEvent[], retractedId?: string): void {
    events = [...new Map([...events, ...fresh].map((event) => [event.id, event])).values()]
      .filter(({ id }) => id !== retractedId).sort((a, b) => b.time - a.time).slice(0, SHOWN);
  }

  const fetchNewest = () => attempt(async () => merge(
    (await get<EventPage>(scope, '/events', { type: ALERT_TYPES, group, limit: SHOWN })).events));

  const isStreamed = fleetSize <= MOST_VEHICLES_STREAMED;
  if (isStreamed) {
    followEvents(scope, '/stream', { kind: 'event', group }, (event) => {
      if (ALERT.test(event.type)) merge([event], event.retracted ? event.id : undefined);
    });
  }
  void scope.repeat(isStreamed ? 30_000 : 5000, fetchNewest);
  void scope.repeat(500, async () => {
    const ids = events.map(({ id }) => id).join();
    if (ids !== shown) fill(list, events.length ? eventRows(events) : empty('No alerts yet'));
    shown = ids;
  });
  return list;
}
