// A vehicle's link, spool, data cost, config and key.

import { get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import type { Vehicle } from '../../core/fleet';
import { ago, bytes, count, date, dateTime, number, sentence } from '../../core/format';
import { type Page, link } from '../../core/page';
import { may } from '../../core/session';
import { quantity } from '../../core/units';
import { button } from '../../ui/controls';
import { dangerButton, formDialog } from '../../ui/dialog';
import { badge, card, empty, facts, figures, notice } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';
import { detailFields, detailsOf, revokeButton, showCredentials } from './enrol';
import { readLatest } from './latest';

function linkCard({ link: uplink, health, frames_lost: framesLost }: Vehicle): Child {
  return card('Link and buses', facts([
    ['Address', uplink.address], ['Agent version', uplink.agent_version],
    ['Handshakes', number(uplink.handshakes)],
    ['Traffic since the server started',
      `${bytes(uplink.bytes_received)} up, ${bytes(uplink.bytes_sent)} down`],
    ['Clock', health?.clock_source], ['Frames lost', number(framesLost)],
    ...(health?.buses ?? []).map((bus): [string, Child] => [bus.interface,
      `${bus.state}, ${number(bus.bitrate / 1000)} kbit/s, ${number(bus.error_frames)} errors`]),
    ['Last health report', ago(health?.time)],
  ]));
}

function configCard(page: Page, config: Vehicle['config']): Child {
  const version = (value: number | string | null) =>
    (typeof value === 'number' ? `Version ${value}` : sentence(value ?? 'not reported'));
  const hasFailed = ['refused', 'rolled back'].includes(config.state);
  return card('Config',
    facts([
      ['State', badge(sentence(config.state),
        hasFailed ? 'bad' : config.state === 'applied' ? 'good' : 'plain')],
      ['Runs', version(config.running)], ['Should run', version(config.wanted)],
      !!config.since && ['Since', dateTime(config.since)],
    ]),
    config.reason && notice('bad', config.reason),
    typeof config.running === 'number' && load(page,
      () => get<{ ini: string }>(page, path`/configs/${Number(config.running)}`),
      ({ ini }) => h('pre', ini)));
}

/** What it really sends, whether its own config or a remote one asks for it. */
function signalsCard(page: Page, name: string): Child {
  return card('Signals sent', load(page, () => readLatest(page, name), (latest) =>
    table([...latest.values()], [
      { title: 'Signal', cell: (sample) => sample.signal },
      {
        title: 'At least every', kind: 'number',
        cell: (sample) => sample.beat_s && quantity(sample.beat_s, 's'),
      },
      { title: 'Last', minor: true, cell: (sample) => ago(sample.time) },
    ], empty('None yet'))));
}

function identityCard(vehicle: Vehicle): Child {
  const route = path`/vehicles/${vehicle.name}`;
  const edit = () => formDialog(`Edit ${vehicle.name}`, detailFields(vehicle), 'Save',
    async (entries) => {
      const { groups, ...details } = detailsOf(entries);
      const saved = await send<Vehicle>('PATCH', route,
        groups.join() === vehicle.groups.join() ? details : { ...details, groups });
      history.replaceState(null, '', link(['vehicles', saved.name, 'gateway']));
    });
  const isRevoked = vehicle.key.state === 'revoked';
  return card('Details',
    facts([
      ['Plate', vehicle.plate], ['Model', vehicle.model], ['VIN', vehicle.vin],
      ['Groups', vehicle.groups.join(', ')], ['Enrolled', date(vehicle.enrolled)],
      ['Key', badge(sentence(vehicle.key.state), isRevoked ? 'bad' : 'good')],
    ]),
    h('div.actions',
      may('write') && button('Edit', edit),
      may('admin') && dangerButton('New key', `Give ${vehicle.name} a new key?`,
        'The old key stops working at once. You get a config for the new gateway.',
        async () => showCredentials(await send('POST', `${route}/key`))),
      may('admin') && !isRevoked && revokeButton(vehicle.name)));
}

function summary({ link: uplink, health, samples_lost: samplesLost }: Vehicle): Child {
  return [
    !!uplink.key_on_two_units && notice('bad', 'Two gateways are using this vehicle’s key.'),
    figures([
      ['Link', uplink.connected ? 'Connected' : 'Offline', `Heard ${ago(uplink.last_heard)}`],
      ['Spool', bytes(health?.spool_bytes),
        health && `${count(health.spool_records, 'record')} waiting, ${ago(health.time)}`],
      ['Data this month', bytes(health?.month_bytes), health && (health.slowdown > 1
        ? `Rates cut to 1/${health.slowdown} by its budget` : 'Both ways, with headers')],
      ['Samples lost', number(samplesLost)],
    ]),
  ];
}

export function gateway(page: Page, name: string): Child {
  const read = () => get<Vehicle>(page, path`/vehicles/${name}`);
  return [
    load(page, read, summary, 3000),
    h('div.halves',
      h('div.stack', load(page, read, linkCard, 5000),
        load(page, async () => (await read()).config, (config) => configCard(page, config), 3000)),
      h('div.stack', load(page, read, identityCard), signalsCard(page, name))),
  ];
}
