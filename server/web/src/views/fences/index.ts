// Fences: the list beside a map, importing, and the way to each one's form.

import * as L from 'leaflet';
import { apiUrl, get, send } from '../../core/api';
import { type Child, fill, h } from '../../core/dom';
import { count, sentence } from '../../core/format';
import { type Page, type View, link, navigate } from '../../core/page';
import { mayForFleet } from '../../core/session';
import { quantity } from '../../core/units';
import { type MapBox, createMap, keepViewInLink } from '../../map/base';
import { type FenceProperties, fenceBounds, readFences, showFencesInView } from '../../map/fences';
import { attempt, button, fileButton, input } from '../../ui/controls';
import { card, empty, heading, linkButton, notice, toast } from '../../ui/layout';
import { load } from '../../ui/load';
import { fenceForm } from './edit';

const KINDS = ['area', 'circle', 'corridor'] as const;
const MOST_LISTED = 200;
const MOST_NAMED = 5;

function fenceLink(name: string): string {
  return link(['fences', name]);
}

function fenceList(all: FenceProperties[]): Child {
  if (!all.length) return card(null, empty('No fences yet', 'Draw one, or import a GeoJSON file.'));
  const list = h('ul.rows');
  const draw = () => fill(list, all
    .filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()))
    .sort((a, b) => Number(!!a.zone) - Number(!!b.zone))
    .slice(0, MOST_LISTED)
    .map((fence) => h('li', h('a', { href: fenceLink(fence.name) },
      h('span.grow', h('strong', fence.name)),
      h('small', fence.zone ? 'Zone' : sentence(fence.kind ?? ''),
        !!fence.speed_limit_kmh && ` · ${quantity(fence.speed_limit_kmh, 'km/h', 0)}`)))));
  const search = input('search', '', {
    type: 'search', placeholder: 'Find a fence', 'aria-label': 'Find a fence', oninput: draw,
  });
  draw();
  return card(count(all.length, 'fence'), search, list);
}

async function importFile(file: File): Promise<void> {
  const { fences: stored, replaced, skipped } =
    await send<{ fences: unknown[]; replaced: string[]; skipped: number }>('POST', '/fences', file);
  const names = replaced.slice(0, MOST_NAMED).join(', ') + (replaced[MOST_NAMED] ? ', …' : '');
  toast(notice(skipped || names ? 'warn' : 'good', `Imported ${count(stored.length, 'fence')}.`,
    names && ` Replaced ${replaced.length} of the same name: ${names}.`,
    skipped > 0 && ` Skipped ${count(skipped, 'shape')} without a radius or width.`));
  navigate(link(['fences']));
}

/** Shows the fences, or where there are none, the fleet. */
async function fitToContent(page: Page, box: MapBox): Promise<void> {
  const some = await readFences(page, { limit: MOST_LISTED });
  if (some.length) return box.fit(fenceBounds(some), 14);
  const { bounds } = await get<{ bounds: number[] | null }>(page, '/map', { zoom: 0, limit: 1 });
  const [west = 0, south = 0, east = 0, north = 0] = bounds ?? [];
  if (bounds) box.fit(L.latLngBounds([south, west], [north, east]), 14);
}

function sidePanel(page: Page, box: MapBox): Child {
  const name = page.parts[1], newKind = KINDS.find((kind) => kind === page.text('new'));
  const hasView = keepViewInLink(page, box.map);
  if (name) {
    return load(page, () => readFences(page, { name }), ([fence]) => {
      if (!fence) return card(null, empty('There is no such fence'));
      if (!hasView) box.fit(fenceBounds([fence]).pad(0.3));
      return fenceForm(page, box, fence.properties.kind ?? 'area', fence);
    });
  }
  if (!hasView) void attempt(() => fitToContent(page, box));
  showFencesInView(page, box.map,
    (fence) => newKind || navigate(fenceLink(fence.properties.name)), {});
  return newKind ? fenceForm(page, box, newKind)
    : load(page, () => get<{ fences: FenceProperties[] }>(page, '/fences'),
      (found) => fenceList(found.fences));
}

export const fences: View = (page) => {
  const box = createMap(page, 'Map of the fences');
  box.element.classList.add('tall');
  const drawButtons = KINDS.map((kind) => button(sentence(kind),
    () => navigate(link(['fences'], { new: kind, at: page.text('at') })), { icon: 'plus' }));
  return [
    heading('Fences', {
      actions: [
        mayForFleet('write') && [drawButtons, fileButton('Import', '.geojson,.json', importFile)],
        linkButton('Export', apiUrl('/fences', { format: 'geojson' }), 'download',
          { file: 'fences.geojson' }),
      ],
    }),
    h('div.side-right', box.element, sidePanel(page, box)),
  ];
};
