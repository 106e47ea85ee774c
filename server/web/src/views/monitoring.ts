// The server's own health.

import { get } from '../core/api';
import { h } from '../core/dom';
import { ago, bytes, number, sentence } from '../core/format';
import type { View } from '../core/page';
import { card, facts, figures, heading, notice } from '../ui/layout';
import { load } from '../ui/load';

type Counts = Record<string, number | boolean>;

interface Status {
  version: string;
  started: number;
  disk: { history_bytes: number; free_bytes: number };
  ingest: Counts;
  stream: Counts;
  warnings: string[];
}

function countsCard(title: string, counts: Counts): HTMLElement {
  return card(title, facts(Object.entries(counts).map(([name, value]) =>
    [sentence(name), number(Number(value))])));
}

export const monitoring: View = (page) => [
  heading('Monitoring'),
  load(page, () => get<Status>(page, '/status'), (status) => [
    status.warnings.map((warning) => notice('warn', warning)),
    figures([['Version', status.version], ['Started', ago(status.started)],
      ['History', bytes(status.disk.history_bytes)], ['Free disk', bytes(status.disk.free_bytes)]]),
    h('div.halves', countsCard('Ingest', status.ingest), countsCard('Stream', status.stream)),
  ], 2000),
];
