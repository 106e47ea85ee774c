// Draws and reshapes one fence on a map, by clicks and by dragging its handles.

import * as L from 'leaflet';
import type { Scope } from '../../core/scope';
import { type Fence, type FenceProperties, fenceLayer } from '../../map/fences';

export type Kind = NonNullable<FenceProperties['kind']>;

const FEWEST_POINTS = { area: 3, corridor: 2, circle: 1 };
const MOST_HANDLES = 300;

/** Null for a shape with several parts, or with more points than anyone drags. */
export function editablePoints(geometry: GeoJSON.Geometry): L.LatLng[] | null {
  const positions = geometry.type === 'Point' ? [geometry.coordinates]
    : geometry.type === 'LineString' ? geometry.coordinates
      : geometry.type === 'Polygon' ? geometry.coordinates[0]?.slice(0, -1) : undefined;
  return positions && positions.length <= MOST_HANDLES
    ? positions.map(([lon = 0, lat = 0]) => L.latLng(lat, lon)) : null;
}

export class ShapeEditor {
  private readonly outline = L.layerGroup();
  private readonly handles = L.layerGroup();
  private size: Partial<FenceProperties> = {};

  /** Clicks add points only to a shape that starts without any. `holes` are kept as they are. */
  constructor(
    scope: Scope, private readonly map: L.Map, private readonly kind: Kind,
    private points: L.LatLng[], private readonly holes: GeoJSON.Position[][] = [],
  ) {
    map.addLayer(this.outline).addLayer(this.handles);
    this.change(() => undefined);
    if (points.length) return;
    map.doubleClickZoom.disable();
    map.getContainer().classList.add('drawing');
    map.on('click', (event) => this.add(event.latlng));
    map.getContainer().addEventListener('keydown', (event) => {
      if (event.key === 'Enter' && event.target === map.getContainer()) this.add(map.getCenter());
    }, { signal: scope.signal });
  }

  setSize(size: Partial<FenceProperties>): void {
    this.size = size;
    this.drawOutline();
  }

  removeLast(): void {
    this.change(() => this.points.pop());
  }

  /** Throws while it has too few points. */
  geometry(): GeoJSON.Geometry {
    const needed = FEWEST_POINTS[this.kind];
    if (this.points.length < needed) {
      throw new Error(`Click the map to place ${needed > 1 ? `at least ${needed} points` : 'it'}.`);
    }
    return this.shape(this.points.map((point) => point.wrap()));
  }

  private shape(points: L.LatLng[]): GeoJSON.Geometry {
    const positions = points.map((point) => [point.lng, point.lat]);
    const first = positions[0] ?? [];
    if (this.kind === 'circle') return { type: 'Point', coordinates: first };
    return this.kind === 'corridor' ? { type: 'LineString', coordinates: positions }
      : { type: 'Polygon', coordinates: [[...positions, first], ...this.holes] };
  }

  private add(point: L.LatLng): void {
    this.change(() => (this.points = this.kind === 'circle' ? [point] : [...this.points, point]));
  }

  private change(edit: () => unknown): void {
    edit();
    this.drawOutline();
    this.handles.clearLayers();
    this.points.forEach((point, i) => {
      const corner = this.handle(point, 'handle', `Point ${i + 1}`)
        .on('drag', () => {
          this.points[i] = corner.getLatLng();
          this.drawOutline();
        })
        .on('dragend', () => this.change(() => undefined))
        .on('click', () => {
          if (this.points.length > FEWEST_POINTS[this.kind]) {
            this.change(() => this.points.splice(i, 1));
          }
        });
      const isClosed = this.kind === 'area' && this.points.length > 2;
      const next = this.points[i + 1] ?? (isClosed ? this.points[0] : undefined);
      if (!next) return;
      const between = this.handle(L.latLngBounds(point, next).getCenter(), 'handle between',
        'Add a point').on('click dragend', () =>
        this.change(() => this.points.splice(i + 1, 0, between.getLatLng())));
    });
  }

  private handle(at: L.LatLng, className: string, title: string): L.Marker {
    const icon = L.divIcon({ className, iconSize: [14, 14] });
    return L.marker(at, { icon, title, draggable: true }).addTo(this.handles);
  }

  private drawOutline(): void {
    this.outline.clearLayers();
    if (!this.points.length) return;
    const fence: Fence = {
      type: 'Feature', geometry: this.shape(this.points), properties: { name: '', ...this.size },
    };
    fenceLayer(this.map, fence, { weight: 2.5, fillOpacity: 0.15 }).addTo(this.outline);
  }
}
