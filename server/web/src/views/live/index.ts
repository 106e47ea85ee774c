// The live map. It asks only for what is in view, and within a budget of bytes.

import * as L from 'leaflet';
import { get, getText } from '../../core/api';
import { type Child, fill, h } from '../../core/dom';
import {
  STATUSES, type Totals, type Tracking, type TrackingPage, byName, readTracking, vehicleLink,
} from '../../core/fleet';
import { ago, count, duration, number, sentence } from '../../core/format';
import { type Page, type View, link, redraw } from '../../core/page';
import { type Scope, sleep } from '../../core/scope';
import { quantity } from '../../core/units';
import { type MapBox, boundingBox, createMap, keepViewInLink } from '../../map/base';
import { showFencesInView } from '../../map/fences';
import { FleetLayer, type MapCell, type MapVehicle, gather } from '../../map/fleet-layer';
import { attempt, button, input } from '../../ui/controls';
import { badge, card, empty, facts, statusMark } from '../../ui/layout';
import { load } from '../../ui/load';
import { groupPicker } from '../../ui/pickers';
import { welcome } from '../welcome';
import { eventFeed } from './feed';

interface MapView {
  totals: Totals;
  bounds: [west: number, south: number, east: number, north: number] | null;
  vehicles: MapVehicle[];
  cells: MapCell[];
  cell_zoom: number | null;
}

const REFRESH_MS = 1000, SOONEST_MS = 200, BYTES_PER_MS = 70, LISTED = 40;
const LAST_GATHERED_ZOOM = 10, OVERDUE_S = 10;

function filtersOf(page: Page) {
  return { group: page.text('group'), status: page.all('status'), search: page.text('search') };
}

function statusButtons(page: Page, totals: Totals): Child {
  return STATUSES.map((status) => {
    const isOn = page.text('status') === status;
    return h('button.button', {
      'aria-pressed': String(isOn), onclick: () => page.go({ status: isOn ? null : status }),
    }, h(`i.dot.${status}`), h('strong', number(totals[status])), status);
  });
}

function chosenCard(vehicle: Tracking, close: () => void): Child {
  return card([vehicle.name, button('Close', close, { icon: 'close', kind: 'icon-only' })],
    facts([
      ['Status', statusMark(vehicle.status)], ['Speed', quantity(vehicle.speed, 'km/h', 0)],
      ['Driver', vehicle.driver], ['Last data', ago(vehicle.time)],
      vehicle.trouble_codes.length > 0 && ['Trouble codes', vehicle.trouble_codes.join(', ')],
    ]),
    h('a', { href: vehicleLink(vehicle.name) }, 'Open vehicle'));
}

function activity({ status, time, speed }: Tracking, now: number): Child {
  if (status !== 'moving') return sentence(status);
  const quietS = Math.round(now - (time ?? 0));
  return quietS > OVERDUE_S ? badge(`No data for ${duration(quietS)}`, 'warn')
    : quantity(speed, 'km/h', 0);
}

function vehicleRows(page: Page, found: TrackingPage, choose: (name: string) => void): Child {
  if (!found.vehicles.length) return empty('No vehicle matches');
  return [h('ul.rows', byName(found.vehicles).map((vehicle) => h('li', h('a', {
    href: page.with({ vehicle: vehicle.name }),
    onclick: (event: MouseEvent) => {
      event.preventDefault();
      choose(vehicle.name);
    },
  }, h(`i.dot.${vehicle.status}`),
  h('span.grow', h('span', h('strong', vehicle.name), ' ', h('small', vehicle.driver))),
  h('small', activity(vehicle, found.time))))))];
}

/** Lets the user choose a vehicle by a click, or by the function that it gives. */
function makeChoosable(page: Page, box: MapBox, layer: FleetLayer): (name: string) => void {
  const holder = box.element.appendChild(h('div.chosen'));
  const nextScope = page.succession();
  function choose(name: string, goThere: boolean): void {
    const scope = nextScope();
    page.remember({ vehicle: name });
    layer.selected = name;
    layer.redraw();
    fill(holder, name && load(scope,
      () => readTracking(scope, name),
      (vehicle) => {
        if (goThere && vehicle.lat !== null && vehicle.lon !== null) {
          box.map.setView([vehicle.lat, vehicle.lon], Math.max(box.map.getZoom(), 14));
        }
        goThere = false;
        return chosenCard(vehicle, () => choose('', false));
      }, 2000));
  }
  box.map.on('click', (event) => {
    const vehicle = layer.vehicleAt(event.containerPoint);
    if (!vehicle && layer.hasCells) box.map.setView(event.latlng, box.map.getZoom() + 2);
    else choose(vehicle?.name ?? '', false);
  });
  box.map.on('mousemove', (event) =>
    box.map.getContainer().classList.toggle('pointing', !!layer.vehicleAt(event.containerPoint)));
  choose(page.text('vehicle'), !page.text('at'));
  return (name) => choose(name, true);
}

function followFleet(page: Page, scope: Scope, box: MapBox, layer: FleetLayer): void {
  const { map } = box;
  const statuses = box.element.appendChild(h('div.statuses'));
  let wantsFit = !keepViewInLink(page, map) && !page.text('vehicle');
  let askedFor = '', shownTotals = '', dueMs = 0;

  box.tools.append(button('Show all vehicles', () => {
    wantsFit = true;
    dueMs = 0;
  }, { icon: 'fit', kind: 'icon-only' }));

  void scope.repeat(SOONEST_MS, () => attempt(async () => {
    const zoom = Math.round(map.getZoom());
    const query = { ...filtersOf(page), bbox: boundingBox(map, 0.05), zoom };
    if (JSON.stringify(query) === askedFor && performance.now() < dueMs) return;
    askedFor = JSON.stringify(query);
    dueMs = performance.now() + REFRESH_MS;
    const text = await getText(scope, '/map', query);
    const view = JSON.parse(text) as MapView;
    const cellZoom = view.cells.length ? view.cell_zoom ?? 0 : zoom + 2;
    const { vehicles, cells } = view.cells.length || zoom > LAST_GATHERED_ZOOM
      ? view : gather(map, view.vehicles, cellZoom);
    layer.show(vehicles, cells, cellZoom);
    if (JSON.stringify(view.totals) !== shownTotals) {
      fill(statuses, statusButtons(page, view.totals));
    }
    shownTotals = JSON.stringify(view.totals);
    if (wantsFit && view.bounds) {
      const [west, south, east, north] = view.bounds;
      box.fit(L.latLngBounds([south, west], [north, east]).pad(0.08), 15);
      wantsFit = false;
    }
    await sleep(text.length / BYTES_PER_MS);
  }));
}

function fleetView(page: Page, scope: Scope, fleetSize: number): Child {
  document.title = 'Live map · Caravan';
  const box = createMap(scope, 'Map of the fleet');
  const layer = new FleetLayer(scope, box.map);
  showFencesInView(scope, box.map);
  followFleet(page, scope, box, layer);
  const choose = makeChoosable(page, box, layer);

  const list = h('div'), size = h('a', { href: link(['vehicles']) });
  const nextSearch = scope.succession();
  function showList(): void {
    const search = nextSearch();
    fill(list, load(search, () => get<TrackingPage>(search, '/tracking',
      { ...filtersOf(page), limit: LISTED }), (found) => {
      fill(size, count(found.totals.vehicles, 'vehicle'));
      return vehicleRows(page, found, choose);
    }, 2000));
  }
  showList();
  const search = input('search', page.text('search'), {
    type: 'search', placeholder: 'Name, plate, driver', 'aria-label': 'Search vehicles',
    oninput: scope.debounce(200, () => {
      page.remember({ search: search.value.trim() });
      showList();
    }),
  });

  const group = page.text('group');
  return h('div.live', box.element, h('aside',
    h('header', h('h1', 'Live map'), h('div.filters', search, groupPicker(page))),
    h('section', h('header', h('h3', 'Vehicles'), size), list),
    h('section',
      h('header', h('h3', 'Alerts'), h('a', { href: link(['events'], { group }) }, 'All events')),
      eventFeed(scope, group, fleetSize))));
}

export const liveMap: View = (page) => {
  const fleetSize = async () =>
    (await get<TrackingPage>(page, '/tracking', { limit: 1 })).totals.vehicles;
  return load(page, fleetSize, (size, scope) => {
    if (size) return fleetView(page, scope, size);
    void scope.repeat(3000, () => attempt(async () => (await fleetSize()) && redraw()));
    return welcome(scope);
  });
};
