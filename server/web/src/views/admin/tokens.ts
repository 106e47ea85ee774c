import { get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { date, now } from '../../core/format';
import type { Page } from '../../core/page';
import { ROLE_NAMES, type Role, type Token } from '../../core/session';
import { type Options, button, copyButton, field, input, select } from '../../ui/controls';
import { dangerButton, dialog, formDialog } from '../../ui/dialog';
import { badge, card } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';

const POWERS: [Role, string][] = [
  ['read', 'sees all, changes nothing'], ['write', 'also fences, drivers, verdicts'],
  ['admin', 'also what vehicles run'], ['driver', 'sees only own alerts'],
  ['send', 'only posts data'],
];
const LIVES: Options = [['90d', 'In 90 days'], ['1d', 'In a day'], ['30d', 'In 30 days'],
  ['365d', 'In a year'], ['', 'Never']];

function create(): void {
  formDialog('Create a token', [
    h('div.fields',
      field('Person', input('person', '', { required: true })),
      field('Token’s name', input('name', '', { placeholder: 'The person’s' }))),
    field('Role',
      select('role', POWERS.map(([role, may]) => [role, `${ROLE_NAMES[role]}: ${may}`]))),
    h('div.fields',
      field('Groups', input('groups', '', { placeholder: 'All' })),
      field('Expires', select('expires', LIVES))),
  ], 'Create', async (entries) => {
    const person = entries.text('person');
    const { token } = await send<{ token: string }>('POST', '/tokens', {
      person, name: entries.text('name') || person, role: entries.text('role'),
      groups: entries.list('groups'), expires: entries.text('expires') || null,
    });
    dialog(`Token for ${person}`, (close) => [
      h('p', 'It is shown only now.'), h('pre', token),
      h('div.actions', copyButton(token), button('Close', close)),
    ]);
  });
}

function expiry({ expires }: Token): Child {
  return !expires ? 'Never' : expires < now() ? badge('Expired', 'bad') : date(expires);
}

export function tokens(page: Page): Child {
  return card(['Tokens', button('Create a token', create, { kind: 'primary', icon: 'plus' })],
    load(page, () => get<{ tokens: Token[] }>(page, '/tokens'), (found) => table(found.tokens, [
      { title: 'Token', cell: (token) => token.name },
      { title: 'Person', minor: true, cell: (token) => token.person },
      { title: 'Role', cell: (token) => ROLE_NAMES[token.role] },
      {
        title: 'Reaches', minor: true, kind: 'prose',
        cell: (token) => token.vehicle ?? (token.groups.join(', ') || 'All vehicles'),
      },
      { title: 'Created', minor: true, cell: (token) => date(token.created) },
      { title: 'Expires', minor: true, cell: expiry },
      {
        title: '', kind: 'actions',
        cell: ({ name }) => dangerButton('Revoke', `Revoke ${name}?`,
          'Whoever uses it is signed out.', () => send('DELETE', path`/tokens/${name}`)),
      },
    ])));
}
