// The frame: navigation, the account, the state of the connection, and the view of the link.

import { connection, send, watchConnection } from './core/api';
import { fill, h } from './core/dom';
import { TIME_ZONE, dateTime } from './core/format';
import { Page, type View, link } from './core/page';
import { preference, setPreference } from './core/preferences';
import type { Scope } from './core/scope';
import { ROLE_NAMES, type Token, may, mayForFleet, session } from './core/session';
import { button, field, picker } from './ui/controls';
import { dialog } from './ui/dialog';
import { type IconName, icon } from './ui/icons';
import { card, empty, facts, heading, notice } from './ui/layout';
import { administration } from './views/admin/index';
import { demand } from './views/demand';
import { events } from './views/events/index';
import { fences } from './views/fences/index';
import { liveMap } from './views/live/index';
import { monitoring } from './views/monitoring';
import { ownAlerts } from './views/own-alerts';
import { quality } from './views/quality';
import { queries } from './views/queries/index';
import { reports } from './views/reports/index';
import { vehicles } from './views/vehicles/index';

type Section = [part: string, label: string, icon: IconName, view: View, isOpen: () => boolean];

const mayRead = () => may('read');
const mayReadAll = () => mayForFleet('read');

const SECTIONS: Section[] = [
  ['map', 'Live map', 'map', liveMap, mayRead],
  ['vehicles', 'Vehicles', 'vehicle', vehicles, mayRead],
  ['events', 'Events', 'bell', events, mayRead],
  ['fences', 'Fences', 'fence', fences, mayRead],
  ['queries', 'Queries', 'query', queries, mayRead],
  ['reports', 'Reports', 'report', reports, mayRead],
  ['demand', 'Demand', 'demand', demand, mayReadAll],
  ['quality', 'Data quality', 'grid', quality, mayReadAll],
  ['monitoring', 'Monitoring', 'pulse', monitoring, mayReadAll],
  ['admin', 'Administration', 'sliders', administration, mayReadAll],
  ['alerts', 'My alerts', 'bell', ownAlerts, () => !mayRead()],
];

const notFound: View = () => [heading('Not found'),
  card(null, empty('There is no such page', 'The link is mistyped, or not open to your token.'))];

function openAccount(token: Token, onSignOut: () => void): void {
  dialog(token.person, (close) => [
    facts([
      ['Role', ROLE_NAMES[token.role]], ['Token', token.name],
      ['Reaches', token.vehicle ?? (token.groups.join(', ') || 'All vehicles')],
      ['Expires', token.expires ? dateTime(token.expires) : 'Never'], ['Times are in', TIME_ZONE],
    ]),
    h('div.fields',
      field('Theme', picker('Theme',
        [['system', 'As the system'], ['light', 'Light'], ['dark', 'Dark']],
        preference('theme'), (value) => setPreference('theme', value))),
      field('Units', picker('Units', [['metric', 'Metric'], ['imperial', 'Imperial (US)']],
        preference('units'), (value) => setPreference('units', value)))),
    h('div.actions', button('Done', close, { kind: 'primary' }), button('Sign out', async () => {
      await send('DELETE', '/session');
      onSignOut();
    })),
  ]);
}

function connectionNotice(scope: Scope): HTMLElement {
  const element = notice('warn', 'Connection lost. What you see is old; trying again…');
  const show = (isLost: boolean) => {
    element.hidden = !isLost;
    document.body.classList.toggle('offline', isLost);
  };
  show(false);
  connection.addEventListener('lost', () => show(true), { signal: scope.signal });
  connection.addEventListener('reached', () => show(false), { signal: scope.signal });
  watchConnection(scope);
  return element;
}

export function showShell(scope: Scope, onSignOut: () => void): void {
  const token = session.token as Token;
  const sections = SECTIONS.filter(([, , , , isOpen]) => isOpen());
  const links = sections.map(([part, label, picture]) =>
    h('a', { href: link([part]) }, icon(picture), label));
  const account = h('button', { onclick: () => openAccount(token, onSignOut) },
    icon('person'), h('span', token.person, h('small', ROLE_NAMES[token.role])));
  const menu = button('Menu', () => (menu.ariaExpanded = String(menu.ariaExpanded !== 'true')),
    { icon: 'menu', kind: 'icon-only' });
  const main = h('main', { tabindex: -1 });
  document.body.append(
    h('button.button.skip', { onclick: () => main.focus() }, 'Skip to the content'),
    h('div.shell',
      h('div.sidebar',
        h('div.brand', h('img', { src: 'console/icon.svg', alt: '' }), 'Caravan', menu),
        h('nav', { 'aria-label': 'Sections', onclick: () => (menu.ariaExpanded = 'false') },
          links, account)),
      main),
    h('div.toasts', { 'aria-live': 'polite' }, connectionNotice(scope)));

  let page: Page | undefined;
  function draw(): void {
    const before = page;
    before?.end();
    page = new Page(scope, location.hash);
    if (!page.parts.length) page.parts.push(sections[0]?.[0] ?? '');
    const { parts } = page;
    const current = sections.findIndex(([part]) => part === parts[0]);
    links.forEach((each, i) => (each.ariaCurrent = i === current ? 'page' : null));
    menu.ariaExpanded = 'false';
    fill(main, (sections[current]?.[3] ?? notFound)(page));
    if (!before || before.parts.join('/') === parts.join('/')) return;
    for (const open of document.querySelectorAll('dialog')) open.close();
    window.scrollTo(0, 0);
    if (before.parts[0] !== parts[0] || !main.contains(document.activeElement)) {
      main.focus({ preventScroll: true });
    }
  }
  window.addEventListener('hashchange', draw, { signal: scope.signal });
  draw();
}
