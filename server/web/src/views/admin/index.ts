import type { Child } from '../../core/dom';
import { type Page, type View, link } from '../../core/page';
import { type Role, may } from '../../core/session';
import { heading, tabs } from '../../ui/layout';
import { changes } from './changes';
import { configs } from './configs';
import { notifications, sinks } from './deliveries';
import { drivers } from './drivers';
import { gateways } from './gateways';
import { settings } from './settings';
import { tokens } from './tokens';

const TABS: [part: string, label: string, draw: (page: Page) => Child, least: Role][] = [
  ['vehicles', 'Vehicles', gateways, 'read'],
  ['configs', 'Configs', configs, 'read'],
  ['drivers', 'Drivers', drivers, 'read'],
  ['settings', 'Settings', settings, 'read'],
  ['notifications', 'Notifications', notifications, 'read'],
  ['sinks', 'Sinks', sinks, 'read'],
  ['tokens', 'Tokens', tokens, 'admin'],
  ['changes', 'Changes', changes, 'admin'],
];

export const administration: View = (page) => {
  const open = TABS.filter(([, , , least]) => may(least));
  const current = open.find(([part]) => part === page.parts[1]) ?? open[0];
  return [
    heading('Administration'),
    tabs('Parts of the administration',
      open.map((tab) => [tab[1], link(['admin', tab[0]]), tab === current])),
    current?.[2](page),
  ];
};
