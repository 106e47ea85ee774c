// What an empty server shows.

import { get } from '../core/api';
import { type Child, h } from '../core/dom';
import { link } from '../core/page';
import type { Scope } from '../core/scope';
import { mayForFleet, seesWholeFleet } from '../core/session';
import { button } from '../ui/controls';
import { card, empty, heading } from '../ui/layout';
import { load } from '../ui/load';
import { openEnrolment } from './vehicles/enrol';

export function welcome(scope: Scope): Child {
  if (!seesWholeFleet()) return card(null, empty('There are no vehicles in your groups'));
  const address = load(scope, () => get<{ public_address: string }>(scope, '/status'), (status) =>
    h('p.quiet', 'It must reach ', h('code', status.public_address), ' over UDP. The server’s ',
      h('code', 'public_address'), ' sets that address.'));
  return h('div.welcome.stack',
    heading('Connect your first vehicle', { detail: 'The server is running, and has none yet.' }),
    card(null, h('ol',
      h('li', h('h3', 'Enrol it'),
        h('p.quiet', 'You get a config file with its name, its key and this server’s address.'),
        mayForFleet('admin')
          ? button('Enrol a vehicle', openEnrolment, { kind: 'primary', icon: 'plus' })
          : h('p', 'Ask an administrator to do this.')),
      h('li', h('h3', 'Start the agent with that file'),
        h('p.quiet', 'On the vehicle’s gateway, or on this machine with a recorded drive:'),
        h('pre', 'caravan-agent --config van-1.conf --config examples/drive.conf \\\n',
          '    --replay examples/drive.log --speed 1'),
        address),
      h('li', h('h3', 'Choose what it sends'),
        h('p.quiet', 'Upload its DBC file and tick the signals, under ',
          h('a', { href: link(['admin', 'configs']) }, 'Administration'), '.')))),
    card('No vehicle at hand?',
      h('p.quiet', 'This drives a simulated fleet into the server:'),
      h('pre', 'caravan sim --vehicles 50 --duration 10min')));
}
