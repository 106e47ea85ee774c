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

function outline({ details }: Change): string {
  const text = Object.entries(details ?? {}).map(([name, value]) =>
    `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`).join(' · ');
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

export function changes(page: Page): Child {
  const read = () => get<{ changes: Change[]; next: number | null }>(page, '/changes',
    { before: page.text('after'), limit: 100 });
  return card('Who changed what', load(page, read, (found) => [
    table(found.changes, [
      { title: 'Time', cell: (change) => dateTime(change.time) },
      { title: 'Person', cell: (change) => change.person },
      {
        title: 'Change', kind: 'prose',
        cell: (change) => h('code', `${change.method} ${change.path.replace('/api/v1', '')}`),
      },
      {
        title: 'Details', minor: true, kind: 'prose',
        cell: (change) => h('small', outline(change)),
      },
    ], empty('Nothing has been changed yet')),
    h('div.actions',
      found.next !== null && linkButton('Older', page.with({ after: found.next }), 'forward')),
  ]));
}
