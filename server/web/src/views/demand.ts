// Orders beside their forecast, and each zone's price.

import * as L from 'leaflet';
import uPlot from 'uplot';
import { get } from '../core/api';
import { type Child, color, fill, h } from '../core/dom';
import { vehicleLink } from '../core/fleet';
import { HOUR, MINUTE, dateTime, now, number } from '../core/format';
import { type Page, type View, link } from '../core/page';
import type { Scope } from '../core/scope';
import { quantity } from '../core/units';
import { createMap, withTooltip } from '../map/base';
import { type Fence, fenceBounds, fenceLayer, readFences } from '../map/fences';
import { timeChart } from '../ui/chart';
import { picker } from '../ui/controls';
import { badge, card, empty, heading, legend } from '../ui/layout';
import { load } from '../ui/load';
import { stretchPicker } from '../ui/pickers';
import { table } from '../ui/table';

interface Zone {
  zone: string;
  last: number | null;
  expected: number | null;
  free: number;
  multiplier: number;
  reasons: string[];
}

interface Slot {
  time: number;
  actual: number | null;
  predicted: number | null;
}

interface Move {
  vehicle: string;
  to: string;
  distance_km: number;
  chance_here: number;
  chance_there: number;
}

const HALF_HOUR = 30 * MINUTE, REFRESH_MS = 30_000, MOST_LABELLED = 40;

function price(zone: Zone): string {
  return `×${number(zone.multiplier, 2)}`;
}

function forecastChart(scope: Scope, slots: Slot[]): Child {
  const from = slots[0]?.time, to = (slots.at(-1)?.time ?? 0) + HALF_HOUR;
  if (from === undefined) return empty('No orders yet');
  const readout = h('span.readout');
  const { element } = timeChart(scope, [slots.map((slot) => slot.time + HALF_HOUR / 2),
    slots.map((slot) => slot.actual), slots.map((slot) => slot.predicted)], {
    label: 'Orders per half hour, and their forecast', stretch: { from, to }, height: 220,
    scales: { y: { range: (_plot, _least, most) => [0, 1.1 * (most || 1)] } },
    series: [
      {
        fill: `${color('accent')}73`, width: 0, points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.75] }),
      },
      { stroke: color('violet'), width: 2, points: { show: false } },
    ],
    hooks: {
      setCursor: [(plot) => {
        const slot = slots[plot.cursor.idx ?? -1];
        fill(readout, slot && [dateTime(slot.time),
          ` · ${number(slot.actual)} orders, forecast ${number(slot.predicted)}`]);
      }],
    },
  });
  return [element,
    h('div.inline', legend([['actual', 'Actual'], ['forecast', 'Forecast an hour ahead']]),
      readout)];
}

function zoneMap(page: Page, outlines: Fence[]) {
  const box = createMap(page, 'Map of the zones');
  const layers = L.layerGroup().addTo(box.map);
  box.fit(fenceBounds(outlines));
  function show(zones: Zone[]): void {
    const most = Math.max(1, ...zones.map((zone) => zone.expected ?? 0));
    layers.clearLayers();
    for (const outline of outlines) {
      const zone = zones.find((each) => each.zone === outline.properties.name);
      if (!zone) continue;
      const isChosen = zone.zone === page.text('zone'), isLabelled = zones.length <= MOST_LABELLED;
      const layer = fenceLayer(box.map, outline, {
        color: color(isChosen ? 'text' : 'surface'), weight: 2, fillColor: color('accent'),
        fillOpacity: 0.06 + (0.5 * (zone.expected ?? 0)) / most,
      });
      withTooltip(layer, isLabelled ? price(zone) : `${zone.zone} ${price(zone)}`,
        isLabelled ? 'center' : undefined)
        .on('click', () => page.go({ zone: isChosen ? null : zone.zone })).addTo(layers);
      if (!isChosen) layer.bringToBack();
    }
  }
  return { element: box.element, show };
}

function zoneTable(page: Page, zones: Zone[]): Child {
  const figure = (title: string, of: (zone: Zone) => number | null, minor = false) => ({
    title, minor, kind: 'number' as const, order: (zone: Zone) => of(zone) ?? -1,
    cell: (zone: Zone) => number(of(zone), title === 'Expected' ? 1 : 0),
  });
  return table([...zones].sort((a, b) => (b.expected ?? 0) - (a.expected ?? 0)), [
    { title: 'Zone', cell: ({ zone }) => h('a', { href: page.with({ zone }) }, zone) },
    figure('Last half hour', (zone) => zone.last, true),
    figure('Expected', (zone) => zone.expected),
    figure('Free vehicles', (zone) => zone.free),
    {
      title: 'Price', kind: 'number', order: (zone) => zone.multiplier,
      cell: (zone) => (zone.multiplier >= 1.05 ? badge(price(zone), 'warn') : price(zone)),
    },
    {
      title: 'Why', kind: 'prose', minor: true,
      cell: (zone) => h('small', zone.reasons.join('; ')),
    },
  ]);
}

function adviceTable(moves: Move[]): Child {
  const chance = (share: number) => quantity(100 * share, '%', 0);
  return table(moves.slice(0, 8), [
    { title: 'Vehicle', cell: ({ vehicle }) => h('a', { href: vehicleLink(vehicle) }, vehicle) },
    { title: 'To', kind: 'prose', cell: (move) => move.to },
    {
      title: 'Distance', kind: 'number', minor: true,
      cell: (m) => quantity(m.distance_km, 'km', 1),
    },
    {
      title: 'Chance of an order', kind: 'number',
      cell: (move) => `${chance(move.chance_here)} → ${chance(move.chance_there)}`,
    },
  ], empty('Nobody should move', 'Every free vehicle is as well off where it is.'));
}

function drawDemand(page: Page, outlines: Fence[]): Child {
  const zone = page.text('zone');
  const { from, control } = stretchPicker(page, ['6 h', '24 h', '7 days'], '24 h');
  const hours = Math.max(1, Math.round((now() - from) / HOUR));
  const map = zoneMap(page, outlines);
  const names = outlines.map(({ properties: { name } }): [string, string] => [name, name]);
  return [
    h('div.filters',
      picker('Zone', [['', 'All zones'], ...names], zone, (name) => page.go({ zone: name })),
      control),
    card(`Orders per half hour, ${zone || 'all zones'}`,
      load(page, () => get<{ series: Slot[] }>(page, '/demand/series', { zone, hours }),
        ({ series }, scope) => forecastChart(scope, series), REFRESH_MS)),
    h('div.halves',
      card('Expected orders, and prices', map.element),
      card('Where to send free vehicles', load(page,
        () => get<{ moves: Move[] }>(page, '/demand/advice'), ({ moves }) => adviceTable(moves),
        REFRESH_MS))),
    card('The next half hour', load(page, () => get<{ zones: Zone[] }>(page, '/demand'),
      ({ zones }) => {
        map.show(zones);
        return zoneTable(page, zones);
      }, REFRESH_MS)),
  ];
}

export const demand: View = (page) => [
  heading('Demand'),
  load(page, () => readFences(page, { zone: true }), (outlines) => (outlines.length
    ? drawDemand(page, outlines)
    : card(null, empty('No zones yet', 'Orders are forecast and priced by zone. Draw or import ',
      h('a', { href: link(['fences']) }, 'fences'), ', and mark them as zones.')))),
];
