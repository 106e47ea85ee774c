// Reads a signal's history at a resolution that a chart can show.

import { getLines, path } from '../core/api';
import type { LatestSample, Sample } from '../core/fleet';
import type { Scope } from '../core/scope';
import type { Stretch } from './pickers';

const BUCKETS = 600;
const MOST_SAMPLES = 8000;

interface Bucket {
  time: number;
  min: number;
  mean: number;
  max: number;
  count: number;
}

export interface Point {
  time: number;
  value: number | null;
  quality: Sample['quality'];
  label?: string;
  /** Why the server doubts it. */
  flaw?: string;
  /** Of a bucket. */
  min?: number;
  max?: number;
}

export interface Trace {
  signal: string;
  unit: string;
  points: Point[];
  /** 0 where the points are single samples. */
  bucketS: number;
  gaps: Stretch[];
}

function findGaps(points: Point[], beatS: number): Stretch[] {
  const steps = points.slice(1).map((point, i) => ({ from: points[i]?.time ?? 0, to: point.time }));
  const lengths = steps.map((step) => step.to - step.from).sort((a, b) => a - b);
  const longestS = 2.5 * Math.max(beatS, lengths[Math.floor(0.75 * (lengths.length - 1))] ?? 0);
  return steps.filter((step) => step.to - step.from > longestS);
}

export async function readTrace(
  scope: Scope, vehicle: string, latest: LatestSample, { from, to }: Stretch,
): Promise<Trace> {
  const { signal, unit = '', beat_s: beatS = 0 } = latest;
  const route = path`/vehicles/${vehicle}/samples`;
  const query = { signal, from: from.toFixed(3), to: to.toFixed(3) };
  const bucketMs = Math.max(10, Math.round((1000 * (to - from)) / BUCKETS));
  const buckets = await getLines<Bucket>(scope, route, { ...query, bucket: `${bucketMs}ms` });
  const isFew = buckets.reduce((sum, bucket) => sum + bucket.count, 0) <= MOST_SAMPLES;
  const bucketS = isFew ? 0 : bucketMs / 1000;
  const points: Point[] = isFew
    ? await getLines<Sample>(scope, route, query)
    : buckets.map(({ time, min, mean, max }) =>
      ({ time: time + bucketS / 2, value: mean, min, max, quality: 'measured' }));
  return { signal, unit, points, bucketS, gaps: findGaps(points, Math.max(beatS, bucketS)) };
}

/** The last of `items` at or before `time`, or else the first. */
export function itemAt<T extends { time: number }>(items: T[], time: number): T | undefined {
  let low = 0, high = items.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((items[middle]?.time ?? 0) <= time) low = middle;
    else high = middle - 1;
  }
  return items[low];
}
