// Events, and how they read.

import { type Child, h } from '../../core/dom';
import { clockExact, dateTime, day, now, sentence } from '../../core/format';
import { link } from '../../core/page';
import { namedValue, splitName } from '../../core/units';
import type { Tone } from '../../ui/layout';

export interface FleetEvent {
  id: string;
  vehicle: string;
  time: number;
  type: string;
  fields: Record<string, string>;
  driver?: string | null;
  lat?: number | null;
  lon?: number | null;
  verdict?: 'none' | 'confirmed' | 'dismissed';
  relevance?: number | null;
}

export interface EventPage {
  events: FleetEvent[];
  next: string | null;
}

/** The types of each kind, as the API's patterns. */
export const EVENT_KINDS: Record<string, string[]> = {
  Driving: ['harsh_*', 'speeding', 'over_revving', 'long_idling', 'possible_crash'],
  Fuel: ['refuel', 'fuel_*', 'consumption_*'],
  Fences: ['fence_*'],
  Queries: ['query.*'],
  Vehicle: ['trouble_code*', 'low_battery', 'bus_*', 'budget', 'data_gap', 'alarm'],
  'Data quality': ['quality_alert'],
  Orders: ['duty_*', 'order_*', 'pickup', 'dropoff', 'fare'],
};

/** All but the routine of shifts and orders. */
export const ALERT_TYPES = Object.entries(EVENT_KINDS)
  .flatMap(([kind, types]) => (kind === 'Orders' ? [] : types));

const TITLES = new Map([
  ['fence_enter', 'Entered'], ['fence_exit', 'Left'], ['fence_dwell', 'Long stay in'],
  ['fence_speeding', 'Speeding in'], ['dropoff', 'Drop-off'], ['pickup', 'Pick-up'],
  ['duty_on', 'On duty'], ['duty_off', 'Off duty'], ['over_revving', 'Over-revving'],
]);

/** Fields that say how an event was found, with their labels and the wording of their values. */
const METHODS = new Map<string, [label: string, wording: Record<string, string>]>([
  ['how', ['Seen', { crossed: 'Crossing the edge', found: 'Already inside' }]],
  ['burn', ['Allowing for', {
    engine_off: 'An engine that was off', measured: 'The fuel that was burnt',
    limit: 'The most that it can burn',
  }]],
  ['source', ['Measured by', {}]],
]);

const SHOWN_APART = ['lat', 'lon', 'driver', 'fence', 'key'];

export function eventTitle({ type, fields }: FleetEvent): string {
  if (type.startsWith('query.')) return type.slice('query.'.length);
  const title = TITLES.get(type) ?? sentence(type);
  return type.startsWith('fence_') ? `${title} ${fields.fence ?? 'a fence'}` : title;
}

export function eventTone({ type }: FleetEvent): Tone {
  if (/crash|alarm|fuel_drop|fuel_leak|data_gap/.test(type)) return 'bad';
  if (/harsh|speeding|revving|idling|battery|trouble|drift|quality/.test(type)) return 'warn';
  return /^(fence|query|refuel)/.test(type) ? 'info' : 'plain';
}

export function eventFacts({ type, fields }: FleetEvent, withMethods = true): [string, string][] {
  return Object.entries(fields).filter(([name]) => !SHOWN_APART.includes(name))
    .flatMap(([name, value]): [string, string][] => {
      if (type.startsWith('query.')) return [[name, value]];
      const method = METHODS.get(name);
      const label = name === 'amount_pct' ? 'Of the tank' : splitName(name).label;
      if (!method) return [[label, namedValue(name, value)]];
      return withMethods && value ? [[method[0], method[1][value] ?? sentence(value)]] : [];
    });
}

/** The first few of its figures. */
export function eventSummary(event: FleetEvent, most = 3): string {
  const all = eventFacts(event, false);
  const measured = all.filter(([, value]) => /^-?\d/.test(value));
  return (measured.length ? measured : all).slice(0, most)
    .map(([label, value]) => `${label} ${value}`).join(' · ');
}

export function eventLink(event: FleetEvent): string {
  return link(['events', event.vehicle, event.id], { time: event.time });
}

export function eventPlace(event: FleetEvent): [number, number] | undefined {
  const lat = event.lat ?? parseFloat(event.fields.lat ?? '');
  const lon = event.lon ?? parseFloat(event.fields.lon ?? '');
  return Number.isFinite(lat + lon) ? [lat, lon] : undefined;
}

export function eventRows(events: FleetEvent[], withVehicle = true): Child {
  return h('ul.rows', events.map((event) => h('li', h('a', { href: eventLink(event) },
    h(`i.dot.${eventTone(event)}`),
    h('span.grow', h('strong', eventTitle(event)),
      h('small', [withVehicle && event.vehicle, eventSummary(event, 1)].filter(Boolean)
        .join(' · '))),
    h('small', day(event.time) === day(now()) ? clockExact(event.time) : dateTime(event.time))))));
}
