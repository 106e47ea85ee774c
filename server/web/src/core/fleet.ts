// What the API says of vehicles.

import { get, path } from './api';
import { link } from './page';
import type { Scope } from './scope';

export const STATUSES = ['moving', 'idle', 'parked', 'silent'] as const;
export type Status = (typeof STATUSES)[number];

export type Totals = Record<Status | 'vehicles' | 'free', number>;

export interface Tracking {
  name: string;
  plate: string;
  model: string;
  status: Status;
  time: number | null;
  lat: number | null;
  lon: number | null;
  speed: number | null;
  driver: string | null;
  duty: string;
  trouble_codes: string[];
}

export interface TrackingPage {
  /** By the server's clock. */
  time: number;
  vehicles: Tracking[];
  next: string | null;
  totals: Totals;
}

export interface Vehicle {
  name: string;
  plate: string;
  vin: string;
  model: string;
  groups: string[];
  enrolled: number;
  key: { state: string };
  link: {
    connected: boolean;
    last_heard: number | null;
    address: string | null;
    agent_version: string | null;
    handshakes: number;
    bytes_received: number;
    bytes_sent: number;
    key_on_two_units: number | null;
  };
  newest_sample: number | null;
  samples_lost: number;
  frames_lost: number;
  config: {
    state: string;
    wanted: number | string;
    running: number | string | null;
    reason: string | null;
    since: number | null;
  };
  capture: { state: string; duration_s: number; ids: string; ordered: number } | null;
  health: {
    time: number;
    buses: { interface: string; state: string; bitrate: number; error_frames: number }[];
    spool_bytes: number;
    spool_records: number;
    month_bytes: number;
    slowdown: number;
    clock_source: string;
  } | null;
  stored: Record<string, number>;
}

export interface Sample {
  time: number;
  signal: string;
  value: number | null;
  quality: 'measured' | 'filled' | 'outlier' | 'invalid';
  unit?: string;
  label?: string;
}

export interface LatestSample extends Sample {
  /** The longest that the vehicle stays silent on it while all is well. */
  beat_s?: number;
}

/** As the live stream has it, which costs the server least. */
export function readTracking(scope: Scope, name: string): Promise<Tracking> {
  return get(scope, path`/vehicles/${name}/tracking`, { fresh: false });
}

/** With van-2 before van-10. */
export function byName<T extends { name: string }>(items: T[]): T[] {
  return [...items].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
}

export function vehicleLink(name: string): string {
  return link(['vehicles', name]);
}
