// Draws the vehicles in view, or their density cells, on one canvas. Vehicles glide to each new
// position, and leave a short trail.

import * as L from 'leaflet';
import { color, h } from '../core/dom';
import { STATUSES, type Status } from '../core/fleet';
import type { Scope } from '../core/scope';

export interface MapVehicle {
  name: string;
  lat: number;
  lon: number;
  heading: number | null;
  status: Status;
}

export interface MapCell {
  lat: number;
  lon: number;
  count: number;
}

interface Marker {
  vehicle: MapVehicle;
  /** Where it has been, ending where it glides from. */
  trail: L.LatLng[];
  sinceMs: number;
}

const GLIDE_MS = 2000, FRAME_MS = 66, TRAIL_LENGTH = 24;
const MOST_WITH_NAMES = 60, MOST_WITH_TRAILS = 150, REACH_PX = 16, FEWEST_IN_A_CELL = 4;
const prefersStill = matchMedia('(prefers-reduced-motion: reduce)');
const compact = new Intl.NumberFormat(undefined, { notation: 'compact' });

/** From afar, turns vehicles that would lie in a heap into cells, as the server does with many. */
export function gather(map: L.Map, vehicles: MapVehicle[], cellZoom: number) {
  const byCell = new Map<string, MapVehicle[]>();
  for (const vehicle of vehicles) {
    const key = map.project([vehicle.lat, vehicle.lon], cellZoom).divideBy(256).floor().toString();
    byCell.set(key, [...byCell.get(key) ?? [], vehicle]);
  }
  const all = [...byCell.values()];
  return {
    vehicles: all.filter((some) => some.length < FEWEST_IN_A_CELL).flat(),
    cells: all.filter((some) => some.length >= FEWEST_IN_A_CELL)
      .map((some): MapCell => ({ ...some[0] as MapVehicle, count: some.length })),
  };
}

export class FleetLayer {
  selected = '';
  private markers = new Map<string, Marker>();
  private cells: MapCell[] = [];
  private cellZoom = 0;
  private drawnMs = 0;
  private frame = 0;
  private readonly canvas = h('canvas.fleet');
  private readonly pen = this.canvas.getContext('2d') as CanvasRenderingContext2D;
  private readonly colors = Object.fromEntries(
    [...STATUSES, 'surface', 'text', 'accent', 'land'].map((name) => [name, color(name)]),
  ) as Record<Status | 'surface' | 'text' | 'accent' | 'land', string>;

  constructor(scope: Scope, private readonly map: L.Map) {
    map.getContainer().append(this.canvas);
    map.on('move zoom resize', () => this.redraw());
    scope.onEnd(() => cancelAnimationFrame(this.frame));
  }

  show(vehicles: MapVehicle[], cells: MapCell[], cellZoom: number): void {
    const nowMs = performance.now();
    this.markers = new Map(vehicles.map((vehicle) => {
      const known = this.markers.get(vehicle.name);
      const here = L.latLng(vehicle.lat, vehicle.lon);
      const before = known && L.latLng(known.vehicle.lat, known.vehicle.lon);
      if (!known || !before || here.distanceTo(before) > 500) {
        return [vehicle.name, { vehicle, trail: [here], sinceMs: -Infinity }];
      }
      if (here.equals(before)) return [vehicle.name, { ...known, vehicle }];
      const trail = [...known.trail.slice(-TRAIL_LENGTH), this.positionOf(known, nowMs)];
      return [vehicle.name, { vehicle, trail, sinceMs: prefersStill.matches ? -Infinity : nowMs }];
    }));
    [this.cells, this.cellZoom] = [cells, cellZoom];
    this.redraw();
  }

  get hasCells(): boolean {
    return this.cells.length > 0;
  }

  vehicleAt(point: L.Point): MapVehicle | undefined {
    const nowMs = performance.now();
    return [...this.markers.values()]
      .map((marker) =>
        ({ marker, offPx: this.project(this.positionOf(marker, nowMs)).distanceTo(point) }))
      .filter(({ offPx }) => offPx < REACH_PX)
      .sort((a, b) => a.offPx - b.offPx)[0]?.marker.vehicle;
  }

  redraw(): void {
    this.drawnMs = 0;
    this.frame ||= requestAnimationFrame((nowMs) => this.animate(nowMs));
  }

  private animate(nowMs: number): void {
    if (nowMs - this.drawnMs >= FRAME_MS) {
      this.drawnMs = nowMs;
      this.draw(nowMs);
    }
    const isGliding = [...this.markers.values()].some(({ sinceMs }) =>
      this.drawnMs - sinceMs < GLIDE_MS);
    this.frame = isGliding ? requestAnimationFrame((nextMs) => this.animate(nextMs)) : 0;
  }

  private positionOf({ vehicle, trail, sinceMs }: Marker, nowMs: number): L.LatLng {
    const from = trail.at(-1) as L.LatLng;
    const left = 1 - Math.max(0, Math.min(1, (nowMs - sinceMs) / GLIDE_MS));
    const eastward = L.Util.wrapNum(from.lng - vehicle.lon, [-180, 180]);
    return L.latLng(vehicle.lat + (from.lat - vehicle.lat) * left, vehicle.lon + eastward * left);
  }

  /** In whichever copy of the world is nearest to the view, and not rounded to whole pixels. */
  private project({ lat, lng }: L.LatLngLiteral): L.Point {
    const turns = Math.round((this.map.getCenter().lng - lng) / 360);
    return this.map.layerPointToContainerPoint(
      this.map.project([lat, lng + 360 * turns]).subtract(this.map.getPixelOrigin()));
  }

  private draw(nowMs: number): void {
    const { pen, canvas } = this;
    const size = this.map.getSize().multiplyBy(devicePixelRatio).round();
    if (canvas.width !== size.x || canvas.height !== size.y) {
      [canvas.width, canvas.height] = [size.x, size.y];
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, size.x, size.y);
    pen.font = '500 11px Inter, sans-serif';
    pen.textBaseline = 'middle';
    pen.lineJoin = pen.lineCap = 'round';
    this.drawCells();
    const placed = [...this.markers.values()].map((marker) =>
      ({ ...marker, at: this.project(this.positionOf(marker, nowMs)) }));
    for (const { vehicle, trail, at } of placed.length <= MOST_WITH_TRAILS ? placed : []) {
      if (vehicle.status === 'moving') this.drawTrail(trail, at);
    }
    for (const { vehicle, at } of placed) this.drawVehicle(vehicle, at);
    this.drawNames(placed.filter(({ vehicle }) =>
      placed.length <= MOST_WITH_NAMES || vehicle.name === this.selected));
  }

  private drawCells(): void {
    const { pen, colors } = this;
    const most = Math.max(...this.cells.map((cell) => cell.count));
    const side = 256 * 2 ** (this.map.getZoom() - this.cellZoom);
    pen.textAlign = 'center';
    for (const { lat, lon, count } of this.cells) {
      const inWorld = this.map.project([lat, lon]);
      const corner = this.project({ lat, lng: lon }).subtract([inWorld.x % side, inWorld.y % side]);
      const depth = Math.sqrt(count / most);
      pen.globalAlpha = 0.12 + 0.5 * depth;
      pen.fillStyle = colors.accent;
      pen.beginPath();
      pen.roundRect(corner.x + 1, corner.y + 1, side - 2, side - 2, 5);
      pen.fill();
      pen.globalAlpha = 1;
      pen.fillStyle = colors.text;
      if (side >= 32) pen.fillText(compact.format(count), corner.x + side / 2, corner.y + side / 2);
    }
  }

  private drawTrail(trail: L.LatLng[], end: L.Point): void {
    const { pen } = this;
    pen.beginPath();
    for (const { x, y } of [...trail.map((place) => this.project(place)), end]) pen.lineTo(x, y);
    pen.globalAlpha = 0.3;
    pen.strokeStyle = this.colors.moving;
    pen.lineWidth = 3;
    pen.stroke();
    pen.globalAlpha = 1;
  }

  /** Each status has a shape as well as a colour. */
  private drawVehicle({ name, status, heading }: MapVehicle, at: L.Point): void {
    const { pen, colors } = this;
    pen.save();
    pen.translate(at.x, at.y);
    if (name === this.selected) {
      pen.beginPath();
      pen.arc(0, 0, 15, 0, 2 * Math.PI);
      pen.strokeStyle = colors.text;
      pen.lineWidth = 1.5;
      pen.stroke();
    }
    pen.beginPath();
    if (status === 'moving' && heading !== null) {
      pen.rotate((heading * Math.PI) / 180);
      for (const [x, y] of [[0, -9], [7, 7], [0, 3.5], [-7, 7]] as const) pen.lineTo(x, y);
      pen.closePath();
    } else if (status === 'parked') {
      pen.roundRect(-5, -5, 10, 10, 2);
    } else {
      pen.arc(0, 0, 5.5, 0, 2 * Math.PI);
    }
    const isHollow = status === 'silent';
    pen.strokeStyle = isHollow ? colors.silent : colors.surface;
    pen.fillStyle = isHollow ? colors.surface : colors[status];
    pen.lineWidth = isHollow ? 4 : 3;
    pen.stroke();
    pen.fill();
    pen.restore();
  }

  /** Leaves out a name that would cover another, or a vehicle. */
  private drawNames(placed: { vehicle: MapVehicle; at: L.Point }[]): void {
    const { pen, colors } = this;
    const taken = placed.map(({ at }) => L.bounds(at.subtract([5, 5]), at.add([5, 5])));
    pen.textAlign = 'left';
    pen.strokeStyle = colors.land;
    pen.fillStyle = colors.text;
    pen.lineWidth = 3;
    for (const { vehicle: { name }, at } of placed) {
      const x = at.x + (name === this.selected ? 20 : 12);
      const box = L.bounds([x, at.y - 6], [x + pen.measureText(name).width, at.y + 6]);
      if (name !== this.selected && taken.some((other) => other.intersects(box))) continue;
      taken.push(box);
      pen.strokeText(name, x, at.y);
      pen.fillText(name, x, at.y);
    }
  }
}
