import { send } from '../core/api';
import { h } from '../core/dom';
import type { Session } from '../core/session';
import { field, form, input } from '../ui/controls';
import { card, problemNotice } from '../ui/layout';

export function showSignIn(enter: (session: Session) => void, problem?: unknown): void {
  document.title = 'Sign in · Caravan';
  const token = input('token', '', {
    type: 'password', required: true, autocomplete: 'current-password',
  });
  document.body.append(h('main.sign-in', card(null,
    h('div.brand', h('img', { src: 'console/icon.svg', alt: '' }), 'Caravan'),
    h('h1', 'Sign in'),
    problem ? problemNotice(problem) : null,
    form(field('Token', token, ['An administrator gives you one. The first is in ',
      h('code', 'admin.token'), ', in the server’s data folder.']),
    'Sign in',
    async (entries) => enter(await send('POST', '/session', { token: entries.text('token') }))))));
  token.focus();
}
