// Every vehicle's key, link and config.

import { get } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { type Vehicle, byName } from '../../core/fleet';
import { ago, bytes, sentence } from '../../core/format';
import { type Page, link } from '../../core/page';
import { may } from '../../core/session';
import { button } from '../../ui/controls';
import { badge, card, empty, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { groupPicker } from '../../ui/pickers';
import { table } from '../../ui/table';
import { openEnrolment, revokeButton } from '../vehicles/enrol';

export function gateways(page: Page): Child {
  const read = () => get<{ vehicles: Vehicle[]; next: string | null }>(page, '/vehicles',
    { status: true, limit: 100, group: page.text('group'), after: page.text('after') });
  const actions = [groupPicker(page),
    may('admin') && button('Enrol a vehicle', openEnrolment, { kind: 'primary', icon: 'plus' })];
  return card(['Enrolled vehicles', actions], load(page, read, ({ vehicles, next }) => [
    table(byName(vehicles), [
      {
        title: 'Vehicle',
        cell: ({ name }) => h('a', { href: link(['vehicles', name, 'gateway']) }, name),
      },
      { title: 'Groups', minor: true, kind: 'prose', cell: (each) => each.groups.join(', ') },
      { title: 'Last heard', cell: (each) => ago(each.link.last_heard) },
      { title: 'Agent', minor: true, cell: (each) => each.link.agent_version },
      { title: 'Config', minor: true, cell: (each) => sentence(each.config.state) },
      {
        title: 'This month', minor: true, kind: 'number',
        cell: (v) => bytes(v.health?.month_bytes),
      },
      {
        title: 'Key', kind: 'actions',
        cell: ({ name, key }) => (may('admin') && key.state !== 'revoked' ? revokeButton(name)
          : badge(sentence(key.state), key.state === 'revoked' ? 'bad' : 'good')),
      },
    ], empty('No vehicles yet')),
    h('div.actions',
      page.text('after') && linkButton('First page', page.with({ after: null }), 'back'),
      next && linkButton('Next page', page.with({ after: next }), 'forward')),
  ]));
}
