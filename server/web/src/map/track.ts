// Where a vehicle has been.

import * as L from 'leaflet';
import { getLines, path } from '../core/api';
import { color } from '../core/dom';
import type { Sample } from '../core/fleet';
import type { Scope } from '../core/scope';
import type { Stretch } from '../ui/pickers';
import type { MapBox } from './base';

export interface Fix {
  time: number;
  lat: number;
  lng: number;
}

const MOST_FIXES = 7200;

export async function readTrack(scope: Scope, vehicle: string, stretch: Stretch): Promise<Fix[]> {
  const bucketS = Math.ceil((stretch.to - stretch.from) / MOST_FIXES);
  const rows =
    await getLines<Sample & { min?: number }>(scope, path`/vehicles/${vehicle}/samples`, {
    signal: ['lat', 'lon'], from: stretch.from.toFixed(3), to: stretch.to.toFixed(3),
    bucket: bucketS > 1 ? `${bucketS}s` : null,
  });
  const fixes = new Map<number, Partial<Fix>>();
  for (const { time, signal, value, min, quality } of rows) {
    if (quality === 'outlier' || quality === 'invalid') continue;
    fixes.set(time, { ...fixes.get(time), time, [signal === 'lat' ? 'lat' : 'lng']: value ?? min });
  }
  const track = [...fixes.values()].filter((fix): fix is Fix => fix.lat != null && fix.lng != null);
  track.forEach((fix, i) => { // goes on across longitude 180
    fix.lng += 360 * Math.round(((track[i - 1] ?? fix).lng - fix.lng) / 360);
  });
  return track;
}

export function showTrack(box: MapBox, track: Fix[]): void {
  const line = L.polyline(track, { color: color('accent'), weight: 3, interactive: false });
  box.fit(line.addTo(box.map).getBounds());
}
