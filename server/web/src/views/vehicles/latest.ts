import { get, path } from '../../core/api';
import type { LatestSample } from '../../core/fleet';
import type { Scope } from '../../core/scope';

/** The newest sample of each signal, by name. Of one that has several senders, the last. */
export async function readLatest(scope: Scope, vehicle: string) {
  const found = await get<{ samples: LatestSample[] }>(scope, path`/vehicles/${vehicle}/latest`);
  return new Map(found.samples.map((sample) => [sample.signal, sample]));
}

/** Up to `most` of the signals that a vehicle has: the `wanted` ones, or else any. */
export function pickSignals(latest: Map<string, LatestSample>, wanted: string[], most: number) {
  const found = wanted.flatMap((name) =>
    latest.get(name) ?? (name === 'speed' ? latest.get('gnss_speed') : undefined) ?? []);
  return (found.length ? found : [...latest.values()]).slice(0, most);
}
