// The fleet's events, filtered.

import { type Query, get } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { vehicleLink } from '../../core/fleet';
import { dateTime } from '../../core/format';
import type { Page, View } from '../../core/page';
import type { Scope } from '../../core/scope';
import { type Options, picker } from '../../ui/controls';
import { card, empty, heading, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { dayPicker, groupPicker, stretchPicker, vehicleInput } from '../../ui/pickers';
import { table } from '../../ui/table';
import { eventDetail } from './detail';
import {
  ALERT_TYPES, EVENT_KINDS, type EventPage, eventLink, eventSummary, eventTitle, eventTone,
} from './model';
import { verdictControls } from './verdict';

const PAGE_SIZE = 50;
const REFRESH_MS = 5000;

/** The API's pages can be short while there is more to search. */
async function readPage(scope: Scope, query: Query): Promise<EventPage> {
  let found = await get<EventPage>(scope, '/events', { ...query, limit: PAGE_SIZE });
  for (let tries = 0; found.next && found.events.length < PAGE_SIZE && tries < 10; tries++) {
    const more = await get<EventPage>(scope, '/events',
      { ...query, after: found.next, limit: PAGE_SIZE - found.events.length });
    found = { events: [...found.events, ...more.events], next: more.next };
  }
  return found;
}

function listing(page: Page, { events: rows, next }: EventPage): Child {
  return [
    card(null, table(rows, [
      {
        title: 'Event', kind: 'prose',
        cell: (event) => h('a.status', { href: eventLink(event) },
          h(`i.dot.${eventTone(event)}`), eventTitle(event)),
      },
      {
        title: 'Vehicle',
        cell: ({ vehicle }) => h('a.plain-link', { href: vehicleLink(vehicle) }, vehicle),
      },
      { title: 'Time', cell: (event) => dateTime(event.time) },
      { title: 'Driver', minor: true, cell: (event) => event.driver },
      {
        title: 'Details', minor: true, kind: 'prose',
        cell: (e) => h('span.quiet', eventSummary(e)),
      },
      { title: 'Verdict', minor: true, kind: 'actions', cell: (event) => verdictControls(event) },
    ], empty('No events', 'None matches these filters.'))),
    h('div.actions',
      page.text('after') && linkButton('Newest', page.with({ after: null }), 'back'),
      next && linkButton('Older', page.with({ after: next }), 'forward')),
  ];
}

export const events: View = (page) => {
  const [, vehicle, id] = page.parts;
  if (vehicle && id) return eventDetail(page, vehicle, id);
  const { from, to, control } =
    stretchPicker(page, ['1 h', '24 h', '7 days', '30 days', '1 year'], '30 days');
  const filter = (changes: Query) => page.go({ ...changes, after: null });
  const kind = page.text('kind', 'alerts'), type = page.text('type'), driver = page.text('driver');
  const kinds: Options = [['alerts', 'All alerts'],
    ...Object.keys(EVENT_KINDS).map((name): Options[0] => [name, name]), ['all', 'Everything']];
  const query = {
    type: type || (kind === 'alerts' ? ALERT_TYPES : Object.hasOwn(EVENT_KINDS, kind)
      ? EVENT_KINDS[kind] : null),
    vehicle: page.text('vehicle'), group: page.text('group'), verdict: page.text('verdict'),
    driver, after: page.text('after'), from, to: page.text('to') ? to : null,
  };
  return [
    heading('Events'),
    h('div.filters',
      type ? linkButton(type, page.with({ type: null }), 'close')
        : picker('Kind', kinds, kind, (value) => filter({ kind: value })),
      vehicleInput(page, 'vehicle', query.vehicle, {
        placeholder: 'Any vehicle', 'aria-label': 'Vehicle', type: 'search',
        onchange: (event: Event) =>
          filter({ vehicle: (event.target as HTMLInputElement).value.trim() }),
      }),
      groupPicker(page),
      picker('Verdict', [['', 'Any verdict'], ['none', 'Open'], ['confirmed', 'Confirmed'],
        ['dismissed', 'Dismissed']], query.verdict, (verdict) => filter({ verdict })),
      driver && linkButton(`Driver ${driver}`, page.with({ driver: null }), 'close'),
      control, dayPicker(page)),
    load(page, () => readPage(page, query), (found) => listing(page, found),
      query.after || query.to ? undefined : REFRESH_MS),
  ];
};
