// Reports from the running totals: the fleet's use, and its profit.

import { type Query, apiUrl, get } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { vehicleLink } from '../../core/fleet';
import { TIME_ZONE, date, day, number } from '../../core/format';
import type { Page } from '../../core/page';
import { quantity, unitOf } from '../../core/units';
import { card, empty, figures, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { type Column, table } from '../../ui/table';

type Sums = Partial<Record<string, number>>;
type Row = Sums & { period: string; start: number; vehicle?: string; driver?: string | null };

interface Report {
  period: string;
  by: string;
  total: Sums;
  rows: Row[];
}

export interface Measure {
  title: string;
  /** A column of the report, or a figure that follows from some. */
  of: string | ((sums: Sums) => number | undefined);
  unit?: string;
  digits: number;
  /** Stands above the table too, and is kept on a phone. */
  isMain?: boolean;
}

const ratio = (above: string, below: string, scale = 1) => (sums: Sums) =>
  (sums[above] && sums[below] ? (scale * sums[above]) / sums[below] : undefined);

export const USE: Measure[] = [
  { title: 'Distance', of: 'distance_km', unit: 'km', digits: 0, isMain: true },
  { title: 'Trips', of: 'trips', digits: 0, isMain: true },
  { title: 'Driving', of: 'driving_hours', unit: 'h', digits: 1 },
  { title: 'Idling', of: 'idle_hours', unit: 'h', digits: 1 },
  { title: 'Fuel', of: 'fuel_l', unit: 'L', digits: 1, isMain: true },
  { title: 'Consumption', of: ratio('fuel_l', 'distance_km', 100), unit: 'L/100 km', digits: 1 },
  { title: 'Energy', of: 'energy_kwh', unit: 'kWh', digits: 1, isMain: true },
  { title: 'Events', of: 'events', digits: 0, isMain: true },
];

export const PROFIT: Measure[] = [
  { title: 'Rides', of: 'rides', digits: 0, isMain: true },
  { title: 'Paid', of: 'paid_km', unit: 'km', digits: 0 },
  { title: 'Unpaid', of: 'unpaid_km', unit: 'km', digits: 0 },
  { title: 'On duty', of: 'duty_hours', unit: 'h', digits: 1 },
  { title: 'Fares', of: 'fares', digits: 2, isMain: true },
  { title: 'Fuel cost', of: 'fuel_cost', digits: 2, isMain: true },
  { title: 'Profit', of: 'profit', digits: 2, isMain: true },
  { title: 'Per hour', of: ratio('profit', 'duty_hours'), digits: 2 },
];

function valueOf({ of }: Measure, sums: Sums): number | undefined {
  return typeof of === 'string' ? sums[of] : of(sums);
}

function measureColumn(measure: Measure): Column<Row> {
  const unit = unitOf(measure.unit);
  return {
    title: unit.name ? `${measure.title} (${unit.name})` : measure.title,
    kind: 'number', minor: !measure.isMain, order: (row) => valueOf(measure, row) ?? -Infinity,
    cell(row) {
      const value = valueOf(measure, row);
      return value === undefined ? null : number(unit.fromMetric(value), measure.digits);
    },
  };
}

function drawReport({ period, by, total, rows }: Report, wanted: Measure[], query: Query): Child {
  const measures = wanted.filter((measure) => valueOf(measure, total));
  if (!rows.length || !measures.length) {
    return card(null, empty('Nothing to report in this period'));
  }
  const download = (format: string) => linkButton(format.toUpperCase(),
    apiUrl('/reports', { ...query, format }), 'download', { file: `report.${format}` });
  const largestFirst = (a: Row, b: Row) => (b.distance_km ?? 0) - (a.distance_km ?? 0);
  const periodName = (row: Row) => (period === 'day' ? date(row.start)
    : period === 'week' ? `Week of ${day(row.start)}` : row.period);
  return [
    figures(measures.filter((measure) => measure.isMain).map((measure) =>
      [measure.title, quantity(valueOf(measure, total), measure.unit, 0)])),
    card([by === 'fleet' ? 'The whole fleet' : `By ${by}`, [download('csv'), download('json')]],
      table(period === 'all' ? [...rows].sort(largestFirst) : rows, [
        period !== 'all' && { title: 'Period', order: (row) => row.start, cell: periodName },
        by === 'vehicle' && {
          title: 'Vehicle', order: (row) => row.vehicle ?? '',
          cell: ({ vehicle = '' }) => h('a', { href: vehicleLink(vehicle) }, vehicle),
        },
        by === 'driver' && {
          title: 'Driver', order: (row) => row.driver ?? '',
          cell: (row) => row.driver ?? '(no driver)',
        },
        ...measures.map(measureColumn),
      ])),
  ];
}

export function totals(page: Page, measures: Measure[], wanted: Query): Child {
  const query = { ...wanted, zone: TIME_ZONE };
  return load(page, () => get<Report>(page, '/reports', query),
    (report) => drawReport(report, measures, query));
}
