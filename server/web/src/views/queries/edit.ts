// One query: its editor, a try on history, where it runs, and its matches.

import { get, path, send } from '../../core/api';
import { type Child, fill, h } from '../../core/dom';
import type { TrackingPage } from '../../core/fleet';
import { DAY, HOUR, count, now } from '../../core/format';
import { type Page, link, navigate } from '../../core/page';
import { may } from '../../core/session';
import type { FenceProperties } from '../../map/fences';
import {
  type Entries, attempt, checkbox, field, form, input, numberInput, select,
} from '../../ui/controls';
import { dangerButton } from '../../ui/dialog';
import { badge, card, empty, heading } from '../../ui/layout';
import { load } from '../../ui/load';
import { vehicleInput } from '../../ui/pickers';
import { readLatest } from '../vehicles/latest';
import { type Word, expressionEditor } from './editor';
import { storedMatches, trialMatches } from './matches';
import { type StoredQuery, liveSwitch, mayChange } from './model';

interface Place {
  vehicle: string;
  runs_on: 'vehicle' | 'server' | 'pending' | 'nowhere';
  why: string;
}

const PLACE_NAMES = {
  vehicle: 'On the vehicle', server: 'On the server', pending: 'Pending', nowhere: 'Nowhere',
};

function places(page: Page, name: string): Child {
  return load(page, () =>
    get<{ places: Place[]; more: boolean }>(page, path`/queries/${name}/places`),
    (found) => {
      const alike = new Map<string, Place[]>();
      for (const place of found.places) {
        const key = place.runs_on + place.why;
        alike.set(key, [...alike.get(key) ?? [], place]);
      }
      return [
        !alike.size && empty('It is for no vehicle'),
        [...alike.values()].map(([first, ...others]) => first && h('div',
          h('div.inline',
            badge(PLACE_NAMES[first.runs_on], first.runs_on === 'vehicle' ? 'good' : 'plain'),
            first.vehicle, others.length > 0 && ` and ${count(others.length, 'other')}`),
          h('small', first.why))),
        found.more && h('small', 'These are its first 1,000 vehicles.'),
      ];
    }, 5000);
}

function settingsFields(query?: StoredQuery): Child {
  const capture = query?.capture;
  return [
    h('div.fields',
      field('Groups', input('groups', query?.groups.join(', '), { placeholder: 'All' })),
      field('Vehicles', input('vehicles', query?.vehicles.join(', '), { placeholder: 'All' })),
      field('Runs',
        select('run_on', [['auto', 'Where best'], ['server', 'On the server']],
          query?.run_on ?? (may('admin') ? 'auto' : 'server')))),
    h('details', { open: !!capture }, h('summary', 'Capture around each match'), h('div.form',
      field('Signals', input('signals', capture?.signals?.join(', '), { placeholder: 'Engine.*' })),
      h('div.fields',
        field('Before (s)', numberInput('before_s', capture?.before_s ?? 5)),
        field('After (s)', numberInput('after_s', capture?.after_s ?? 5))),
      checkbox('frames', 'Raw frames', capture?.frames))),
  ];
}

async function save(entries: Entries, query?: StoredQuery): Promise<void> {
  const name = query?.name ?? entries.text('name');
  const signals = entries.list('signals'), frames = entries.isOn('frames');
  const capture = signals.length || frames ? {
    ...query?.capture, signals, frames,
    before_s: entries.number('before_s'), after_s: entries.number('after_s'),
  } : query && null;
  await send(query ? 'PATCH' : 'POST', query ? path`/queries/${name}` : '/queries', {
    name: query ? undefined : name, expression: entries.text('expression'), capture,
    groups: entries.list('groups'), vehicles: entries.list('vehicles'),
    run_on: entries.text('run_on'),
  });
  navigate(link(['queries', name]));
}

/** The signals of some vehicles, and the fences. */
async function readWords(page: Page, vehicles: string[]): Promise<Word[]> {
  const [{ fences }, ...signals] = await Promise.all([
    get<{ fences: FenceProperties[] }>(page, '/fences'),
    ...vehicles.map((vehicle) => readLatest(page, vehicle)),
  ]);
  return [
    ...new Map(signals.flatMap((latest) => [...latest.values()])
      .map((sample): Word => [sample.signal, sample.unit ?? ''])),
    ...fences.map(({ name }): Word => [`"${name}"`, 'fence']),
  ];
}

function drawQuery(page: Page, sampled: string[], query?: StoredQuery): Child {
  let words: Word[] = [];
  const learnWords = (vehicles: string[]) =>
    void attempt(async () => (words = await readWords(page, vehicles)));
  learnWords(sampled);
  const editor = expressionEditor(page, query?.expression ?? '', () => words);
  const mayEdit = mayChange(query);
  const matches = h('div.stack', query ? storedMatches(page, query.name)
    : empty('Try it on history', 'Its matches appear here, on a map.'));

  const nextTrial = page.succession();
  const trial = form(h('div.fields',
    field('Vehicle', vehicleInput(page, 'vehicle', sampled[0], { required: true })),
    field('Period', select('span', [[`${HOUR}`, 'Last hour'], [`${DAY}`, 'Last 24 h'],
      [`${7 * DAY}`, 'Last 7 days'], ['0', 'All history']], `${DAY}`))),
  'Try', (entries) => {
    const span = entries.number('span');
    learnWords([entries.text('vehicle')]);
    fill(matches, trialMatches(nextTrial(), entries.text('vehicle'),
      { expression: editor.box.value, from: span ? Math.floor(now() - span) : null }));
  });
  const remove = query && mayEdit && dangerButton('Remove', `Remove ${query.name}?`,
    'Its events stay.', async () => {
      await send('DELETE', path`/queries/${query.name}`);
      navigate(link(['queries']));
    });

  return [
    heading(query?.name ?? 'New query', {
      back: ['Queries', link(['queries'])],
      actions: query && h('label.check', 'Live', liveSwitch(query)),
    }),
    h('div.halves',
      h('div.stack',
        card('Condition', form([
          editor.element,
          h('fieldset.form', { disabled: !mayEdit },
            !query && field('Name', input('name', '', { required: true })), settingsFields(query)),
        ], mayEdit && (query ? 'Save' : 'Save and start'), (entries) => save(entries, query),
        remove)),
        card('Try on history', trial)),
      h('div.stack', card('Matches', matches),
        query && card('Where it runs', places(page, query.name)))),
  ];
}

export function queryEditor(page: Page, name?: string): Child {
  return load(page, async () => {
    const query = name ? await get<StoredQuery>(page, path`/queries/${name}`) : undefined;
    const some =
      await get<TrackingPage>(page, '/tracking', { group: query?.groups[0], limit: 200 });
    const oneOfEachModel = new Map(some.vehicles.filter((vehicle) => vehicle.time).reverse()
      .map((vehicle) => [vehicle.model, vehicle.name]));
    const sampled = query?.vehicles.length ? query.vehicles : [...oneOfEachModel.values()];
    return { query, sampled: sampled.slice(0, 8) };
  }, ({ query, sampled }) => drawQuery(page, sampled, query));
}
