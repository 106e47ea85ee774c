import { get, path } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { readTracking } from '../../core/fleet';
import { clock, count, dateTime, duration } from '../../core/format';
import type { Page } from '../../core/page';
import { quantity } from '../../core/units';
import { card, empty, figures } from '../../ui/layout';
import { load } from '../../ui/load';
import { dayPicker, stretchPicker } from '../../ui/pickers';
import { playback } from './playback';

interface Trip {
  start: number;
  end: number;
  distance_km: number;
  top_speed_kmh?: number | null;
  idle_s?: number | null;
  fuel_l?: number | null;
  energy_kwh?: number | null;
  driver?: string | null;
}

function tripFigures(trip: Trip): Child {
  return figures([
    ['Distance', quantity(trip.distance_km, 'km', 1)],
    ['Duration', duration(trip.end - trip.start)],
    ['Idling', duration(trip.idle_s)],
    ['Top speed', quantity(trip.top_speed_kmh, 'km/h', 0)],
    trip.energy_kwh ? ['Energy', quantity(trip.energy_kwh, 'kWh')]
      : ['Fuel', quantity(trip.fuel_l, 'L')],
  ]);
}

function tripsUntil(page: Page, name: string, end?: number): Child {
  const { from, to, control } =
    stretchPicker(page, ['24 h', '7 days', '30 days', '1 year'], '7 days', end);
  return [
    h('div.filters', control, dayPicker(page)),
    load(page, () => get<Trip[]>(page, path`/vehicles/${name}/results/trip`,
      { from, to }), (results, scope) => {
      const newestFirst = results.reverse();
      const chosen = results.find((trip) => trip.start === page.number('trip')) ?? newestFirst[0];
      if (!chosen) return card(null, empty('No trips in this period'));
      const list = h('ul.rows', newestFirst.map((trip) => h('li', h('a', {
        href: page.with({ trip: trip.start }), 'aria-current': trip === chosen && 'true',
      },
      h('span.grow', h('strong', `${dateTime(trip.start)} – ${clock(trip.end)}`),
        h('small', [duration(trip.end - trip.start), trip.driver].filter(Boolean).join(' · '))),
      h('small', quantity(trip.distance_km, 'km', 1))))));
      requestAnimationFrame(() => {
        const current = list.querySelector<HTMLElement>('[aria-current]');
        list.scrollTop = (current?.offsetTop ?? 0) - list.offsetTop - list.clientHeight / 3;
      });
      return h('div.side-left', card(count(results.length, 'trip'), list),
        h('div.stack', tripFigures(chosen),
          playback(scope, name, { from: chosen.start, to: chosen.end + 1 })));
    }),
  ];
}

/** Periods end with the vehicle's newest data, which after an import may be years old. */
export function trips(page: Page, name: string): Child {
  return load(page, () => readTracking(page, name),
    ({ time }) => tripsUntil(page, name, time ? Math.floor(time) + 1 : undefined));
}
