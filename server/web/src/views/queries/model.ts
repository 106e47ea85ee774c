import { path, send } from '../../core/api';
import { mayForFleet } from '../../core/session';
import { toggle } from '../../ui/controls';
import { badge } from '../../ui/layout';

export interface StoredQuery {
  name: string;
  expression: string;
  paused: boolean;
  vehicles: string[];
  groups: string[];
  run_on: 'auto' | 'server';
  capture?: { before_s: number; after_s: number; signals?: string[]; frames?: boolean } | null;
  changed: number;
}

/** One that may run on vehicles is an administrator's. */
export function mayChange(query?: StoredQuery): boolean {
  return mayForFleet(query?.run_on === 'auto' ? 'admin' : 'write');
}

export function liveSwitch(query: StoredQuery): HTMLElement {
  const { name, paused } = query;
  return mayChange(query)
    ? toggle(`${name} is live`, !paused,
      (isLive) => send('PATCH', path`/queries/${name}`, { paused: !isLive }))
    : badge(paused ? 'Off' : 'On', paused ? 'plain' : 'good');
}
