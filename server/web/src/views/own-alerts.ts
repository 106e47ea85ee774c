// All that a driver's token may see: that driver's own events, as they happen.

import { fill, h } from '../core/dom';
import { clockExact } from '../core/format';
import type { View } from '../core/page';
import { session } from '../core/session';
import { card, empty, heading } from '../ui/layout';
import { table } from '../ui/table';
import { followEvents } from './events/follow';
import { type FleetEvent, eventSummary, eventTitle } from './events/model';

export const ownAlerts: View = (page) => {
  if (session.token?.role !== 'driver') {
    return [heading('Nothing to show'), card(null, empty('This token can only send data'))];
  }
  const list = h('div', empty('All is well', 'Alerts appear here as they happen.'));
  let events: FleetEvent[] = [];
  followEvents(page, '/alerts', {}, (event) => {
    events = [...event.retracted ? [] : [event], ...events.filter(({ id }) => id !== event.id)];
    fill(list, table(events.slice(0, 100), [
      { title: 'Time', cell: (each) => clockExact(each.time) },
      { title: 'Alert', cell: eventTitle },
      { title: 'Details', kind: 'prose', cell: (each) => eventSummary(each) },
    ]));
  });
  return [heading('My alerts'), card(null, list)];
};
