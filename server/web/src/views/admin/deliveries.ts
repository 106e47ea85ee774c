// Sinks and notification rules, which the API keeps alike.

import { get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { HOUR, TIME_ZONE, duration, number, sentence } from '../../core/format';
import type { Page } from '../../core/page';
import { may } from '../../core/session';
import {
  type Entries, button, checkbox, field, input, numberInput, select, toggle,
} from '../../ui/controls';
import { dangerButton, formDialog } from '../../ui/dialog';
import { badge, card, empty, notice, toast } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';

interface Delivery {
  name: string;
  url: string;
  user?: string;
  secret?: string;
  paused?: boolean;
  groups?: string[];
  types?: string[];
  status: { state: string; lag_s: number; delivered: number; error: string | null };
}

interface Sink extends Delivery {
  signals?: string[];
  format?: string;
  vss?: boolean;
}

interface Rule extends Delivery {
  sender?: string;
  to?: string[];
  overdue_s?: number;
  report?: string;
  zone?: string;
}

interface Kind<T> {
  route: 'sinks' | 'notifications';
  noun: string;
  purpose: string;
  urlHint: string;
  fields(known?: T): Child;
  /** Null stands for the default. */
  read(entries: Entries, known?: T): object;
  moreActions?(known: T): Child;
}

const SINK: Kind<Sink> = {
  route: 'sinks', noun: 'sink',
  purpose:
    'A sink sends the stream on to Kafka, MQTT, NATS, PostgreSQL, Redis, a webhook or files.',
  urlHint: 'kafka://, mqtt://, nats://, postgresql://, redis://, https:// or file://',
  fields: (sink) => [
    h('div.fields',
      field('Signals',
        input('signals', sink?.signals?.join(', '), { placeholder: 'speed, Engine.*' })),
      field('Format',
        select('format', [['json', 'JSON'], ['protobuf', 'Protobuf']], sink?.format))),
    checkbox('vss', 'Name signals by their VSS paths', sink?.vss),
  ],
  read: (entries) => ({
    signals: entries.list('signals'), format: entries.text('format'), vss: entries.isOn('vss'),
  }),
};

const RULE: Kind<Rule> = {
  route: 'notifications', noun: 'rule',
  purpose: 'A rule sends events, overdue vehicles or reports by e-mail or to a chat.',
  urlHint: 'smtp:// or smtps:// for e-mail, or a chat’s https:// webhook',
  fields: (rule) => h('div.fields',
    field('E-mail from', input('sender', rule?.sender)),
    field('E-mail to', input('to', rule?.to?.join(', '))),
    field('Report', select('report', [['', 'None'], ['day', 'Daily'], ['week', 'Weekly'],
      ['month', 'Monthly'], ['quality', 'Data quality']], rule?.report)),
    field('Overdue after (hours)',
      numberInput('overdue', (rule?.overdue_s ?? 0) / HOUR || undefined))),
  read: (entries, rule) => ({
    sender: entries.text('sender') || null, to: entries.isOn('to') ? entries.list('to') : null,
    overdue_s: HOUR * (entries.number('overdue') ?? 0) || null,
    report: entries.text('report') || null, zone: rule?.zone ?? TIME_ZONE,
  }),
  moreActions: ({ name }) => button('Test', async () => {
    await send('POST', path`/notifications/${name}/test`);
    toast(notice('good', 'The test message was accepted.'));
  }),
};

function edit<T extends Delivery>(kind: Kind<T>, known?: T): void {
  formDialog(known?.name ?? `Add a ${kind.noun}`, [
    !known && field('Name', input('name', '', { required: true })),
    field('URL', input('url', known?.url, { required: true }), kind.urlHint),
    h('div.fields',
      field('User', input('user', known?.user)),
      field('Password or secret',
        input('secret', known?.secret, { type: 'password', autocomplete: 'new-password' }))),
    h('div.fields',
      field('Event types',
        input('types', known?.types?.join(', '), { placeholder: 'fuel_*, harsh_*' })),
      field('Groups', input('groups', known?.groups?.join(', '), { placeholder: 'All' }))),
    kind.fields(known),
  ], 'Save', (entries) => {
    const body = {
      url: entries.text('url'), user: entries.text('user') || null,
      secret: entries.text('secret') || null, types: entries.list('types'),
      groups: entries.list('groups'), ...kind.read(entries, known),
    };
    const given = Object.entries(body).filter(([, value]) => value !== null);
    return known ? send('PATCH', path`/${kind.route}/${known.name}`, body)
      : send('POST', `/${kind.route}`,
        { name: entries.text('name'), ...Object.fromEntries(given) });
  });
}

function stateOf({ status: { state, error } }: Delivery): Child {
  const isFailing = state === 'retrying';
  return [badge(sentence(state), isFailing ? 'bad' : state === 'running' ? 'good' : 'plain'),
    isFailing && h('div', h('small', error))];
}

function deliveries<T extends Delivery>(page: Page, kind: Kind<T>): Child {
  const actionsFor = (known: T) => {
    const route = path`/${kind.route}/${known.name}`;
    return [
      toggle(`${known.name} is on`, !known.paused, (isOn) =>
        send('PATCH', route, { paused: !isOn })),
      kind.moreActions?.(known), button('Edit', () => edit(kind, known)),
      dangerButton('Remove', `Remove ${known.name}?`, 'What it has yet to send is not sent.',
        () => send('DELETE', route)),
    ];
  };
  const add = may('admin') &&
    button(`Add a ${kind.noun}`, () => edit(kind), { kind: 'primary', icon: 'plus' });
  return card([sentence(kind.route), add],
    load(page, () => get<Record<string, T[]>>(page, `/${kind.route}`), (found) =>
      table(found[kind.route] ?? [], [
        { title: 'Name', cell: (each) => each.name },
        { title: 'To', minor: true, kind: 'prose', cell: (each) => h('code', each.url) },
        { title: 'State', kind: 'prose', cell: stateOf },
        { title: 'Lag', kind: 'number', minor: true, cell: (each) => duration(each.status.lag_s) },
        {
          title: 'Sent', kind: 'number', minor: true,
          cell: (each) => number(each.status.delivered),
        },
        may('admin') && { title: '', kind: 'actions', cell: actionsFor },
      ], empty(`No ${kind.noun}s yet`, kind.purpose)), 3000));
}

export const sinks = (page: Page) => deliveries(page, SINK);
export const notifications = (page: Page) => deliveries(page, RULE);
