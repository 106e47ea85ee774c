// Fences as layers of a map.

import * as L from 'leaflet';
import { type Query, get } from '../core/api';
import { color } from '../core/dom';
import type { Scope } from '../core/scope';
import { attempt } from '../ui/controls';
import { boundingBox, withTooltip } from './base';

export interface FenceProperties {
  name: string;
  kind?: 'area' | 'circle' | 'corridor';
  radius_m?: number;
  width_m?: number;
  speed_limit_kmh?: number;
  dwell_s?: number;
  zone?: boolean;
  events?: boolean;
}

export type Fence = GeoJSON.Feature<GeoJSON.Geometry, FenceProperties>;

const EQUATOR_M = 40_075_017;
const MOST_IN_VIEW = 200, MOST_LABELLED = 12;

export async function readFences(scope: Scope, query: Query): Promise<Fence[]> {
  const found = await get<{ features: Fence[] }>(scope, '/fences', { ...query, format: 'geojson' });
  return found.features;
}

export function fenceLayer(map: L.Map, fence: Fence, look: L.PathOptions = {}): L.GeoJSON {
  const { radius_m: radius = 0, width_m: widthM = 0 } = fence.properties;
  const style = { color: color('violet'), weight: 1.5, opacity: 0.8, fillOpacity: 0.07, ...look };
  const layer = L.geoJSON(fence, {
    style, pointToLayer: (_point, centre) => L.circle(centre, { radius }),
  });
  if (fence.geometry.type.endsWith('LineString')) {
    const toScale = () => {
      const parallelM = EQUATOR_M * Math.cos((layer.getBounds().getCenter().lat * Math.PI) / 180);
      const weight = (widthM / parallelM) * 256 * 2 ** map.getZoom();
      layer.setStyle({ weight: Math.max(5, weight), opacity: 0.3 });
    };
    layer.on('add', () => map.on('zoomend', toScale)).on('add', toScale)
      .on('remove', () => map.off('zoomend', toScale));
  }
  return layer;
}

/** A circle's layer knows its bounds only once it is drawn. */
export function fenceBounds(fences: Fence[]): L.LatLngBounds {
  const bounds = L.latLngBounds([]);
  for (const fence of fences) {
    const core = L.geoJSON(fence).getBounds();
    const acrossM = 2 * (fence.properties.radius_m ?? 0);
    bounds.extend(core.getNorthEast().toBounds(acrossM))
      .extend(core.getSouthWest().toBounds(acrossM));
  }
  return bounds;
}

/** Keeps the fences in view on the map, up to a limit. */
export function showFencesInView(
  scope: Scope, map: L.Map, onClick?: (fence: Fence) => void, query: Query = { zone: false },
): void {
  const group = L.layerGroup().addTo(map);
  const nextScope = scope.succession();
  const refresh = scope.debounce(400, () => void attempt(async () => {
    const fences = await readFences(nextScope(),
      { ...query, bbox: boundingBox(map, 0.2), limit: MOST_IN_VIEW });
    const isLabelled = map.getZoom() >= 11 &&
      fences.filter((fence) => !fence.properties.zone).length <= MOST_LABELLED;
    group.clearLayers();
    for (const fence of fences) {
      const layer = fenceLayer(map, fence, fence.properties.zone
        ? { color: color('text-quiet'), weight: 1, opacity: 0.3, fillOpacity: 0 } : {});
      withTooltip(layer, fence.properties.name,
        isLabelled && !fence.properties.zone ? 'bottom' : undefined)
        .on('click', () => onClick?.(fence)).addTo(group);
      if (fence.properties.zone) layer.bringToBack();
    }
  }));
  map.on('moveend resize', refresh);
  refresh();
}
