// Raw CAN frames: ordering a capture, and downloading what has come.

import { apiUrl, get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import type { Vehicle } from '../../core/fleet';
import {
  DAY, MINUTE, dateTime, duration, fromLocalIso, localIso, now, number, sentence,
} from '../../core/format';
import { type Page, redraw } from '../../core/page';
import { may } from '../../core/session';
import { button, field, form, input, numberInput } from '../../ui/controls';
import { badge, card, facts } from '../../ui/layout';
import { load } from '../../ui/load';

function captureFacts({ capture, stored }: Vehicle): Child {
  return facts([
    ['Frames received', number(stored.frames)],
    ['Last order', capture
      ? badge(sentence(capture.state), capture.state === 'done' ? 'good' : 'info') : 'None'],
    !!capture && ['Ordered', dateTime(capture.ordered)],
    !!capture && ['Length', duration(capture.duration_s)],
    !!capture && ['Identifiers', capture.ids],
  ]);
}

function orderForm(name: string): Child {
  const order = async (body: object) => {
    await send('POST', path`/vehicles/${name}/capture`, body);
    redraw();
  };
  return form(h('div.fields',
    field('Minutes', numberInput('minutes', 5, { required: true })),
    field('Identifiers', input('ids', '', { placeholder: 'All' }), 'Hex: 7E8, 100-1FF')),
  'Start a capture', (entries) => order({
    duration_s: Math.round(MINUTE * (entries.number('minutes') ?? 0)),
    ids: entries.list('ids').join() || undefined,
  }), button('Stop', () => order({ duration_s: 0 })));
}

function downloadForm(name: string): Child {
  const moment = (key: string, time: number) =>
    input(key, localIso(time), { type: 'datetime-local' });
  return form(
    [field('From', moment('from', now() - DAY)), field('To', moment('to', now() + DAY))],
    'Download', (entries) => h('a', {
      download: `${name}.log`,
      href: apiUrl(path`/vehicles/${name}/frames`,
        { from: fromLocalIso(entries.text('from')), to: fromLocalIso(entries.text('to')) }),
    }).click());
}

export function captures(page: Page, name: string): Child {
  return h('div.halves',
    card('Raw capture',
      h('p.quiet',
        'A capture starts when the vehicle next sends. Frames come after all other data.'),
      load(page, () => get<Vehicle>(page, path`/vehicles/${name}`), captureFacts, 3000),
      may('admin') && orderForm(name)),
    card('Download frames',
      h('p.quiet', 'As a candump log, with those that queries have captured.'),
      downloadForm(name)));
}
