// The server's own health: its alerts, its stages and their bottleneck, its host and platform.

import { get } from '../core/api';
import { type Child, h } from '../core/dom';
import {
  NOTHING, ago, bytes, capitalised, count, dateTime, duration, number, sentence,
} from '../core/format';
import type { View } from '../core/page';
import { badge, card, empty, facts, figures, heading, meter, notice } from '../ui/layout';
import { load } from '../ui/load';
import { table } from '../ui/table';

interface Stage {
  name: string;
  kind: 'stage' | 'application' | 'sink';
  rate: number;
  unit: string;
  queue: number | null;
  queue_unit: string;
  delay_s: number;
  busy_share: number | null;
  heartbeat_age_s: number | null;
  stalled: boolean;
  bottleneck: boolean;
}

interface Threshold { name: string; value: number; low: number | null; high: number | null }
interface Alert { text: string; since: number; until: number | null; repeats: number }

interface ClusterNode {
  name: string;
  role: string;
  answering: boolean;
  alive: boolean;
  on_duty: boolean;
  partitions: number[];
  records_per_second: number;
  lag_s: number;
}

interface Cluster {
  unheld_partitions: number;
  nodes: ClusterNode[];
  bus: { trouble: string | null; replicas: number; current_replicas: number; size_bytes: number };
}

interface Monitor {
  cluster: Cluster | null;
  host: {
    cores: number; cpu_share: number; process_cores: number;
    memory_bytes: number; memory_available_bytes: number; resident_bytes: number;
    disk_free_bytes: number; disk_days_left: number | null;
    datagrams_dropped: number; dropped_per_second: number;
  };
  platform: {
    journal: { commit_s: number; commits_behind: number };
    store: { history_bytes: number; failures: number };
    feed: { size_bytes: number; cursors_expired: number };
    sinks: { running: number; stalled: number; longest_lag_s: number };
  };
  stages: Stage[];
  thresholds: Threshold[];
  alerts: Alert[];
}

interface Status { version: string; started: number; warnings: string[] }

const SATURATED_SHARE = 0.8;

function percent(share: number): string {
  return `${number(100 * share, 0)}%`;
}

function verdict({ stages, alerts }: Monitor): Child {
  const open = alerts.filter((alert) => alert.until == null);
  const slowest = stages.find((stage) => stage.bottleneck && !stage.stalled);
  return [
    open.map((alert) => notice('bad', capitalised(alert.text))),
    slowest && notice('warn', `The bottleneck is the ${slowest.kind} ${slowest.name}.`),
    !open.length && !slowest && notice('good', 'Every stage keeps up.'),
  ];
}

function hostFigures({ host }: Monitor): Child {
  const days = host.disk_days_left;
  return figures([
    ['CPU', percent(host.cpu_share),
      `The server takes ${number(host.process_cores, 2)} of ${count(host.cores, 'core')}`],
    ['Server memory', bytes(host.resident_bytes),
      `${bytes(host.memory_available_bytes)} of ${bytes(host.memory_bytes)} available`],
    ['Free disk', bytes(host.disk_free_bytes), days != null && `Full in ${count(days, 'day')}`],
    ['Dropped datagrams', number(host.datagrams_dropped),
      `${number(host.dropped_per_second)} a second now`],
  ]);
}

function stagesCard({ stages }: Monitor): HTMLElement {
  return card('Stages', table(stages, [
    { title: 'Stage', kind: 'prose', cell: (stage) => [
      stage.name, ' ', stage.kind !== 'stage' && h('span.quiet', stage.kind), ' ',
      stage.stalled && badge('Stalled', 'bad'), ' ',
      stage.bottleneck && badge('Bottleneck', 'warn'),
    ] },
    { title: 'Busy', kind: 'number', cell: ({ busy_share: share }) => share == null ? null
      : [percent(share), meter(share, share >= SATURATED_SHARE ? 'warn' : 'info')] },
    { title: 'Rate', kind: 'number', minor: true,
      cell: (stage) => `${number(stage.rate, stage.rate < 10 ? 1 : 0)} ${stage.unit}/s` },
    { title: 'Queue', kind: 'number', minor: true, cell: ({ queue, queue_unit: unit }) =>
      queue == null ? null : unit === 'bytes' ? bytes(queue) : count(queue, unit.slice(0, -1)) },
    { title: 'Delay', kind: 'number', cell: (stage) => duration(stage.delay_s) },
    { title: 'Heartbeat', kind: 'number', minor: true,
      cell: ({ heartbeat_age_s: age }) => age == null ? null : `${duration(age)} ago` },
  ]));
}

function clusterCard({ nodes, bus, unheld_partitions: unheld }: Cluster): HTMLElement {
  const ofWorker = (node: ClusterNode, text: string) => node.role === 'gateway' ? null : text;
  return card('Cluster', [
    table(nodes, [
      { title: 'Node', kind: 'prose', cell: (node) => [
        node.name, ' ', node.answering && h('span.quiet', 'shown on this page'), ' ',
        node.on_duty && badge('On duty', 'info'), ' ', !node.alive && badge('Silent', 'bad'),
      ] },
      { title: 'Role', cell: (node) => capitalised(node.role) },
      { title: 'Partitions', kind: 'number',
        cell: (node) => ofWorker(node, number(node.partitions.length)) },
      { title: 'Load', kind: 'number', minor: true,
        cell: (node) => ofWorker(node, `${number(node.records_per_second)} records/s`) },
      { title: 'Delay', kind: 'number', cell: (node) => ofWorker(node, duration(node.lag_s)) },
    ]),
    facts([
      ['The figures below', 'Are of this node alone. Pipelines and applications run on workers.'],
      ['Partitions without a worker', number(unheld)],
      ['Bus', bus.trouble ? capitalised(bus.trouble)
        : `${number(bus.current_replicas)} of ${count(bus.replicas, 'replica')}`],
      ['Size of the bus', bytes(bus.size_bytes)],
    ]),
  ]);
}

function platformCard({ platform: { journal, store, feed, sinks } }: Monitor): HTMLElement {
  return card('Platform', facts([
    ['Last commit to the journal', duration(journal.commit_s)],
    ['Commits not yet processed', number(journal.commits_behind)],
    ['History', bytes(store.history_bytes)],
    ['Failed writes', number(store.failures)],
    ['Feed', bytes(feed.size_bytes)],
    ['Expired cursors', number(feed.cursors_expired)],
    ['Sinks', `${number(sinks.running)} running, ${number(sinks.stalled)} stalled`],
    ['Longest lag of a sink', sinks.running ? duration(sinks.longest_lag_s) : NOTHING],
  ]));
}

function limitsCard({ thresholds }: Monitor): HTMLElement {
  return card('Limits for this hour of the week', table(thresholds, [
    { title: 'Figure', kind: 'prose', cell: ({ name }) => sentence(name).replace('cpu', 'CPU') },
    { title: 'Last minute', kind: 'number', cell: ({ value }) => number(value) },
    { title: 'Limits', kind: 'number', cell: ({ low, high }) => high == null
      ? h('span.quiet', 'Learning') : `${number(low ?? 0)} to ${number(high)}` },
  ]));
}

function alertsCard({ alerts }: Monitor): HTMLElement {
  return card('Alerts', table(alerts, [
    { title: 'Since', cell: (alert) => dateTime(alert.since) },
    { title: 'Alert', kind: 'prose', cell: (alert) => capitalised(alert.text) },
    { title: 'Repeats', kind: 'number', minor: true, cell: (alert) => number(alert.repeats) },
    { title: 'Ended', cell: ({ until }) => until == null ? badge('Open', 'bad') : dateTime(until) },
  ], empty('No alerts since the start')));
}

/** The alerts are among the status's warnings too, and stand above already. */
function otherWarnings({ warnings }: Status, { alerts }: Monitor): Child {
  return warnings.filter((text) => !alerts.some((alert) => alert.text === text))
    .map((text) => notice('warn', capitalised(text)));
}

// The status surveys the whole fleet, so it is read seldom, and never waited for.
export const monitoring: View = (page) => {
  const detail = h('span');
  let status: Status | undefined;
  void page.repeat(30_000, async () => {
    status = await get<Status>(page, '/status').catch(() => undefined);
    detail.textContent = status ? `Version ${status.version}, started ${ago(status.started)}` : '';
  });
  return [
    heading('Monitoring', { detail }),
    load(page, () => get<Monitor>(page, '/monitor'), (seen) => [
      verdict(seen), status && otherWarnings(status, seen),
      seen.cluster && clusterCard(seen.cluster), hostFigures(seen), stagesCard(seen),
      h('div.halves', platformCard(seen), limitsCard(seen)), alertsCard(seen),
    ], 2000),
  ];
};
