// The versions of the remote config, and how far each has come.

import { get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { dateTime, number, sentence } from '../../core/format';
import { type Page, link, navigate, redraw } from '../../core/page';
import { may } from '../../core/session';
import { button } from '../../ui/controls';
import { dangerButton, dialog } from '../../ui/dialog';
import { badge, card, empty, facts, meter } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';
import { configBuilder } from './config-builder';

interface Config {
  version: number;
  target: { vehicle?: string; group?: string };
  stage: 'trial' | 'active' | 'reverted';
  note: string;
  author: string;
  created: number;
  wanted: number;
  running: number;
  failed: number;
  ini: string;
  files: string[];
}

const STAGE_TONES = { trial: 'warn', active: 'good', reverted: 'plain' } as const;

function targetOf({ target }: Config): string {
  return target.vehicle ?? (target.group ? `Group ${target.group}` : 'All vehicles');
}

async function showConfig(page: Page, version: number): Promise<void> {
  const config = await get<Config>(page, path`/configs/${version}`);
  dialog(`Version ${version}`, (close) => [
    facts([['For', targetOf(config)], ['By', config.author], ['Files', config.files.join(', ')]]),
    h('pre', config.ini), h('div.actions', button('Close', close)),
  ]);
}

function stageButtons({ version, stage }: Config): Child {
  const move = (to: string) => send('PATCH', path`/configs/${version}`, { stage: to });
  return [
    stage === 'trial' && button('Promote', () => move('active').then(redraw)),
    stage !== 'reverted' && dangerButton('Revert', `Revert version ${version}?`,
      'Its vehicles go back to the version before, or to their local config.',
      () => move('reverted')),
  ];
}

export function configs(page: Page): Child {
  if (page.parts[2] === 'new' && may('admin')) return configBuilder();
  const create = may('admin') && button('New config',
    () => navigate(link(['admin', 'configs', 'new'])), { kind: 'primary', icon: 'plus' });
  return card(['What vehicles run', create],
    load(page, () => get<{ configs: Config[] }>(page, '/configs'), (found) =>
      table([...found.configs].reverse(), [
        {
          title: 'Version',
          cell: ({ version }) => button(`${version}`, () => showConfig(page, version)),
        },
        { title: 'For', cell: targetOf },
        { title: 'Stage', cell: ({ stage }) => badge(sentence(stage), STAGE_TONES[stage]) },
        {
          title: 'Running',
          cell: ({ running, wanted, failed }) => [`${number(running)} of ${number(wanted)} `,
            failed > 0 && badge(`${failed} failed`, 'bad'), meter(running / (wanted || 1))],
        },
        { title: 'Note', minor: true, kind: 'prose', cell: (config) => config.note },
        { title: 'Pushed', minor: true, cell: (c) => `${dateTime(c.created)}, ${c.author}` },
        may('admin') && { title: '', kind: 'actions', cell: stageButtons },
      ], empty('Every vehicle runs its local config',
        'A new config changes their signals and rates over the air.')), 2000));
}
