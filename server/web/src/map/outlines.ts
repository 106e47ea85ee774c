// The built-in map: country outlines from afar, and a grid of latitude and longitude up close,
// where those outlines would be kilometres off.

import * as L from 'leaflet';
import { feature } from 'topojson-client';
import { color } from '../core/dom';
import { sleep } from '../core/scope';

const TILE_PX = 256;
export const LAST_OUTLINE_ZOOM = 8;
const GRID_STEPS_DEGREES = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];

/** Pairs of x and y in Web Mercator, where the world is 1 wide. */
interface Ring {
  points: Float32Array;
  bounds: L.Bounds;
}

function mercatorY(lat: number): number {
  const sine = Math.sin((Math.max(-85.06, Math.min(85.06, lat)) * Math.PI) / 180);
  return 0.5 - Math.log((1 + sine) / (1 - sine)) / (4 * Math.PI);
}

function projectRing(positions: GeoJSON.Position[]): Ring {
  const points: number[] = [];
  const bounds = L.bounds([]);
  let x = ((positions[0]?.[0] ?? 0) + 180) / 360;
  for (const [lon = 0, lat = 0] of positions) {
    const wrapped = (lon + 180) / 360;
    x = wrapped + Math.round(x - wrapped); // goes on across longitude 180
    points.push(x, mercatorY(lat));
    bounds.extend([x, mercatorY(lat)]);
  }
  const first = points[0] ?? 0;
  if (Math.abs(x - first) > 0.5) { // around the pole
    points.push(x, 1, first, 1);
    bounds.extend([x, 1]);
  }
  return { points: Float32Array.from(points), bounds };
}

async function readWorld(): Promise<Ring[]> {
  const topology = await (await fetch('console/world.json')).json();
  const rings: Ring[] = [];
  let pausedMs = performance.now();
  for (const country of topology.objects.countries.geometries) {
    const { geometry } = feature(topology, country) as GeoJSON.Feature as
      GeoJSON.Feature<GeoJSON.Polygon | GeoJSON.MultiPolygon>;
    const parts = geometry.type === 'Polygon' ? geometry.coordinates : geometry.coordinates.flat();
    rings.push(...parts.map(projectRing));
    if (performance.now() - pausedMs > 15) { // keeps the page responsive
      await sleep(0);
      pausedMs = performance.now();
    }
  }
  return rings;
}

let world: Promise<Ring[]> | undefined;

function traceRing(pen: CanvasRenderingContext2D, ring: Ring, scale: number, origin: L.Point) {
  let lastX = Infinity, lastY = Infinity;
  for (let i = 0; i < ring.points.length; i += 2) {
    // What lies outside the tile is pressed onto a frame around it, where little is left of it.
    const x = Math.max(-4, Math.min(TILE_PX + 4, (ring.points[i] ?? 0) * scale - origin.x));
    const y = Math.max(-4, Math.min(TILE_PX + 4, (ring.points[i + 1] ?? 0) * scale - origin.y));
    if (Math.abs(x - lastX) + Math.abs(y - lastY) < 1.5) continue;
    if (i) pen.lineTo(x, y);
    else pen.moveTo(x, y);
    [lastX, lastY] = [x, y];
  }
  pen.closePath();
}

function drawCountries(pen: CanvasRenderingContext2D, rings: Ring[], tile: L.Coords): void {
  const across = 2 ** tile.z;
  pen.fillStyle = color('land');
  pen.strokeStyle = color('border');
  pen.lineJoin = 'round';
  for (const turn of [-1, 0, 1]) {
    const corner = L.point(tile.x + turn * across, tile.y);
    const shown = L.bounds(corner.divideBy(across), corner.add([1, 1]).divideBy(across));
    for (const ring of rings.filter(({ bounds }) => bounds.intersects(shown))) {
      pen.beginPath();
      traceRing(pen, ring, across * TILE_PX, corner.multiplyBy(TILE_PX));
      pen.fill();
      pen.stroke();
    }
  }
}

function drawGrid(pen: CanvasRenderingContext2D, tile: L.Coords): void {
  const scale = 2 ** tile.z * TILE_PX, origin = tile.multiplyBy(TILE_PX);
  const step = GRID_STEPS_DEGREES.find((degrees) => (degrees / 360) * scale > 48) ?? 1;
  const northWest = L.CRS.EPSG3857.pointToLatLng(origin, tile.z);
  const southEast = L.CRS.EPSG3857.pointToLatLng(origin.add([TILE_PX, TILE_PX]), tile.z);
  pen.fillStyle = color('land');
  pen.fillRect(0, 0, TILE_PX, TILE_PX);
  pen.fillStyle = color('graticule');
  for (let n = Math.floor(northWest.lng / step); n * step <= southEast.lng; n++) {
    pen.fillRect(Math.round(((n * step + 180) / 360) * scale - origin.x), 0, 1, TILE_PX);
  }
  for (let n = Math.floor(southEast.lat / step); n * step <= northWest.lat + step; n++) {
    pen.fillRect(0, Math.round(mercatorY(n * step) * scale - origin.y), TILE_PX, 1);
  }
}

export class Outlines extends L.GridLayer {
  protected override createTile(tile: L.Coords): HTMLElement {
    const canvas = document.createElement('canvas');
    canvas.width = canvas.height = TILE_PX * devicePixelRatio;
    const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (tile.z > LAST_OUTLINE_ZOOM) {
      drawGrid(pen, tile);
    } else {
      world ??= readWorld();
      world.then((rings) => setTimeout(() => drawCountries(pen, rings, tile)),
        () => (world = undefined));
    }
    return canvas;
  }
}
