// Signs in, and then shows the shell. A link that ends in #token=SECRET signs in by itself.

import './core/trusted-types';
import './styles/all.css';
import { ApiError, connection, get, send } from './core/api';
import { applyTheme } from './core/preferences';
import { Scope } from './core/scope';
import { type Session, session } from './core/session';
import { showShell } from './shell';
import { showSignIn } from './views/sign-in';

const nextScope = new Scope().succession();

function enter(found: Session, problem?: unknown): void {
  Object.assign(session, found);
  const scope = nextScope();
  document.body.replaceChildren();
  document.body.className = '';
  if (session.token) showShell(scope, () => enter({ token: null, tiles: null }));
  else showSignIn(enter, problem);
}

async function start(): Promise<void> {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token) history.replaceState(null, '', '#/');
  const scope = nextScope();
  try {
    enter(await (token ? send<Session>('POST', '/session', { token })
      : get<Session>(scope, '/session')));
  } catch (problem) {
    enter({ token: null, tiles: null }, problem);
  }
}

connection.addEventListener('signed-out', () => {
  if (!session.token) return;
  enter({ token: null, tiles: null }, new ApiError(401, 'Your sign-in has ended.'));
});
window.addEventListener('hashchange', () => {
  if (location.hash.startsWith('#token=')) void start();
});

applyTheme();
void start();
