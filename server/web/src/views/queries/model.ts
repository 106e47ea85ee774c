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

export function liveSwitch({ name, paused }: StoredQuery): HTMLElement {
  return mayForFleet('write')
    ? toggle(`${name} is live`, !paused,
      (isLive) => send('PATCH', path`/queries/${name}`, { paused: !isLive }))
    : badge(paused ? 'Off' : 'On', paused ? 'plain' : 'good');
}
