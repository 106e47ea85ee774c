// The API is metric. This shows its figures in the units that the user has chosen.

import { NOTHING, duration, number, sentence } from './format';
import { preference } from './preferences';

export interface Unit {
  name: string;
  fromMetric(value: number): number;
}

const KM_PER_MILE = 1.609344;
const LITRES_PER_GALLON = 3.785411784;

const IMPERIAL = new Map<string, Unit>([
  ['km', { name: 'mi', fromMetric: (km) => km / KM_PER_MILE }],
  ['km/h', { name: 'mph', fromMetric: (kmh) => kmh / KM_PER_MILE }],
  ['m', { name: 'ft', fromMetric: (metres) => metres / 0.3048 }],
  ['L', { name: 'gal', fromMetric: (litres) => litres / LITRES_PER_GALLON }],
  ['L/h', { name: 'gal/h', fromMetric: (litres) => litres / LITRES_PER_GALLON }],
  ['L/100 km', { name: 'mpg', fromMetric: (use) => (100 * LITRES_PER_GALLON) / KM_PER_MILE / use }],
  ['/km', { name: '/mi', fromMetric: (amount) => amount * KM_PER_MILE }],
  ['°C', { name: '°F', fromMetric: (celsius) => celsius * 1.8 + 32 }],
]);

export function unitOf(metric = ''): Unit {
  const imperial = preference('units') === 'imperial' ? IMPERIAL.get(metric) : undefined;
  return imperial ?? { name: metric === 'degrees' ? '°' : metric, fromMetric: (value) => value };
}

export function quantity(value: number | null | undefined, metric = '', digits?: number): string {
  if (value == null) return NOTHING;
  const unit = unitOf(metric);
  const shown = unit.fromMetric(value);
  if (!Number.isFinite(shown)) return NOTHING;
  return `${number(shown, digits)}${/^(%|°|\/.*|)$/.test(unit.name) ? '' : '\u00a0'}${unit.name}`;
}

/** The API's names end in their unit. Longer endings come first. */
const ENDINGS = Object.entries({
  l_per_100km: 'L/100 km', l_100km: 'L/100 km', per_km: '/km', per_hour: '/h', kmh: 'km/h',
  km: 'km', kwh: 'kWh', l: 'L', lph: 'L/h', m: 'm', ms2: 'm/s²', mps2: 'm/s²', pct: '%', hours: 'h',
  s: 's',
});

/** "distance_km" is a Distance, in km. */
export function splitName(name: string): { label: string; unit: string } {
  const [ending, unit] = ENDINGS.find(([each]) => name.endsWith(`_${each}`)) ?? ['', ''];
  return { label: sentence(ending ? name.slice(0, -ending.length - 1) : name), unit };
}

/** A value as the ending of its name says. Text that has no unit stays as it is. */
export function namedValue(name: string, value: unknown): string {
  const { unit } = splitName(name);
  if (value == null || value === '') return NOTHING;
  if (!Number.isFinite(Number(value)) || (!unit && typeof value !== 'number')) return String(value);
  return unit === 's' ? duration(Number(value)) : quantity(Number(value), unit);
}
