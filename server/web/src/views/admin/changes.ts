// The log of who changed what.

import { get } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { dateTime } from '../../core/format';
import type { Page } from '../../core/page';
import { card, empty, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';

interface Change {
  time: number;
  person: string;
  method: string;
  path: string;
  details: Record<string, unknown> | null;
}

interface ApiDescription {
  paths: Record<string, Record<string, { summary?: string }>>;
}

/** What the API's own description calls that request, and the names in its path. */
function describe({ method, path }: Change, api: ApiDescription): Child {
  for (const [route, operations] of Object.entries(api.paths)) {
    const names = new RegExp(`^${route.replace(/{\w+}/g, '([^/]+)')}$`).exec(path)?.slice(1);
    const summary = operations[method.toLowerCase()]?.summary;
    if (names && summary) return [summary.split(/[;:] /)[0], ' ', h('strong', names[0])];
  }
  return `${method} ${path}`;
}

/** A part that has a name is told by that alone. */
function brief(value: unknown): string {
  if (Array.isArray(value)) return value.map(brief).join(', ');
  if (typeof value !== 'object' || !value) return String(value);
  const { name, properties } = value as Record<string, unknown>;
  return name ?? properties ? brief(name ?? properties)
    : Object.entries(value).map(([key, each]) => `${key} ${brief(each)}`).join(', ');
}

function outline({ details }: Change): string {
  const text = Object.entries(details ?? {}).filter(([, value]) => value && value !== '…')
    .map(([name, value]) => `${name}: ${brief(value)}`).join(' · ');
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

export function changes(page: Page): Child {
  const read = () => Promise.all([
    get<{ changes: Change[]; next: number | null }>(page, '/changes',
      { before: page.text('after'), limit: 100 }),
    get<ApiDescription>(page, '/openapi.json'),
  ]);
  return card('Who changed what', load(page, read, ([found, api]) => [
    table(found.changes, [
      { title: 'Time', cell: (change) => dateTime(change.time) },
      { title: 'Person', cell: (change) => change.person },
      { title: 'Change', kind: 'prose', cell: (change) => describe(change, api) },
      {
        title: 'Details', minor: true, kind: 'prose',
        cell: (change) => h('small', outline(change)),
      },
    ], empty('Nothing has been changed yet')),
    h('div.actions',
      found.next !== null && linkButton('Older', page.with({ after: found.next }), 'forward')),
  ]));
}
