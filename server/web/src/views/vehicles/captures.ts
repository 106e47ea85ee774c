// Raw CAN frames: ordering a capture, and downloading what has come.

import { apiUrl, get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import type { Vehicle } from '../../core/fleet';
import { MINUTE, dateTime, duration, localIso, sentence } from '../../core/format';
import { type Page, redraw } from '../../core/page';
import { may } from '../../core/session';
import { button, field, form, input, numberInput } from '../../ui/controls';
import { badge, card, empty, facts, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';

interface Capture {
  time: number;
  from: number;
  to: number;
}

function captureFacts({ capture }: Vehicle): Child {
  return facts([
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

function captureTable(name: string, found: Capture[]): Child {
  const download = ({ time, from, to }: Capture) =>
    linkButton('Download', apiUrl(path`/vehicles/${name}/frames`, { from, to }), 'download',
      { file: `${name}-${localIso(time).replace(':', '')}.log` });
  return table(found, [
    { title: 'Began', cell: ({ time }) => dateTime(time) },
    { title: 'Length', cell: ({ time, to }) => `Up to ${duration(to - time)}` },
    { title: '', kind: 'actions', cell: download },
  ], empty('None yet', 'Those that are ordered, and those that queries take, appear here.'));
}

export function captures(page: Page, name: string): Child {
  return h('div.halves',
    card('Raw capture',
      h('p.quiet',
        'A capture starts when the vehicle next sends. Frames come after all other data.'),
      load(page, () => get<Vehicle>(page, path`/vehicles/${name}`), captureFacts, 3000),
      may('admin') && orderForm(name)),
    card('Captured frames, as candump logs',
      load(page, () => get<{ captures: Capture[] }>(page, path`/vehicles/${name}/captures`),
        (found) => captureTable(name, found.captures), 3000)));
}
