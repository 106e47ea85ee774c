// A Leaflet map that belongs to a view.

import * as L from 'leaflet';
import { color, h } from '../core/dom';
import type { Page } from '../core/page';
import { preference } from '../core/preferences';
import type { Scope } from '../core/scope';
import { session } from '../core/session';
import { button } from '../ui/controls';
import { LAST_OUTLINE_ZOOM, Outlines } from './outlines';

const MAX_ZOOM = 19;

export interface MapBox {
  element: HTMLElement;
  map: L.Map;
  /** Holds the buttons at the top right. */
  tools: HTMLElement;
  /** Shows all of `bounds`, once the map has a size. */
  fit(bounds: L.LatLngBounds, maxZoom?: number): void;
}

export function createMap(scope: Scope, label: string): MapBox {
  const canvas = h('div.map-canvas', { role: 'application', 'aria-label': label });
  const map = L.map(canvas, {
    center: [30, 0], zoom: 2, minZoom: 1, maxZoom: MAX_ZOOM, worldCopyJump: true,
    zoomControl: false, attributionControl: false, trackResize: false,
    zoomSnap: 0.25, zoomAnimation: false, fadeAnimation: false,
  });
  const isImperial = preference('units') === 'imperial';
  L.control.scale({ metric: !isImperial, imperial: isImperial }).addTo(map);
  const { tiles } = session;
  const ground = tiles ? L.tileLayer(tiles.url, { maxZoom: MAX_ZOOM, className: 'streets' })
    : new Outlines();

  // Tiles that are scaled leave hairlines, through which the sea must not show on land.
  map.on('zoomend', () => canvas.classList.toggle('close', map.getZoom() > LAST_OUTLINE_ZOOM));

  const tools = h('div.map-tools',
    button('Zoom in', () => map.zoomIn(), { icon: 'plus', kind: 'icon-only' }),
    button('Zoom out', () => map.zoomOut(), { icon: 'minus', kind: 'icon-only' }));
  const element = h('div.map', canvas, tools, tiles?.credit && h('small.credit', tiles.credit));

  let pendingFit: (() => void) | undefined;
  function settle(): void {
    if (!canvas.clientWidth) return;
    map.invalidateSize({ animate: false });
    pendingFit?.();
    pendingFit = undefined;
    ground.addTo(map);
  }
  const observer = new ResizeObserver(settle);
  observer.observe(canvas);
  scope.onEnd(() => {
    observer.disconnect();
    map.remove();
  });
  return {
    element, map, tools,
    fit(bounds, maxZoom = 16) {
      if (!bounds.isValid() || scope.signal.aborted) return;
      pendingFit = () => map.fitBounds(bounds, { padding: [24, 24], maxZoom, animate: false });
      settle();
    },
  };
}

/** Keeps the map's place in the link's `at`. Gives whether the link had one to start from. */
export function keepViewInLink(page: Page, map: L.Map): boolean {
  const [lat = NaN, lon = NaN, zoom = NaN] = page.text('at').split(',').map(parseFloat);
  const isGiven = Number.isFinite(lat + lon + zoom);
  if (isGiven) map.setView([lat, lon], zoom);
  map.on('dragend zoomend keyup', page.debounce(400, () => {
    const centre = map.getCenter();
    page.remember({ at: `${centre.lat.toFixed(5)},${centre.lng.toFixed(5)},${map.getZoom()}` });
  }));
  return isGiven;
}

export function boundingBox(map: L.Map, margin = 0): string {
  const view = map.getBounds().pad(margin);
  const isWholeWidth = view.getEast() - view.getWest() >= 360;
  const wrap = (lon: number) => L.Util.wrapNum(lon, [-180, 180], true);
  return [isWholeWidth ? -180 : wrap(view.getWest()), Math.max(-90, view.getSouth()),
    isWholeWidth ? 180 : wrap(view.getEast()), Math.min(90, view.getNorth())]
    .map((degrees) => degrees.toFixed(5)).join();
}

/** With `label`, it always shows there. Leaflet reads a string as markup, so it gets a node. */
export function withTooltip<T extends L.Layer>(layer: T, text: string, label?: L.Direction): T {
  return layer.bindTooltip(h('span', text), label
    ? { permanent: true, direction: label, className: 'map-label' }
    : { direction: 'top', sticky: true });
}

export function pin(at: L.LatLngExpression, colorName = 'accent', radius = 7): L.CircleMarker {
  return L.circleMarker(at, {
    radius, weight: 2, color: color('surface'), fillColor: color(colorName), fillOpacity: 1,
  });
}
