// The list of vehicles, and the tabs of one.

import { type Child, h } from '../../core/dom';
import { readTracking } from '../../core/fleet';
import { type Page, type View, link } from '../../core/page';
import { heading, linkButton, statusMark, tabs } from '../../ui/layout';
import { load } from '../../ui/load';
import { captures } from './captures';
import { gateway } from './gateway';
import { vehicleList } from './list';
import { overview } from './overview';
import { signals } from './signals';
import { trips } from './trips';

const TABS: [part: string, label: string, draw: (page: Page, name: string) => Child][] = [
  ['now', 'Now', overview], ['trips', 'Trips', trips], ['signals', 'Signals', signals],
  ['captures', 'Captures', captures], ['gateway', 'Gateway', gateway],
];

export const vehicles: View = (page) => {
  const [, name, part] = page.parts;
  if (!name) return vehicleList(page);
  const current = TABS.find(([each]) => each === part) ?? TABS[0];
  const detail = load(page, async () => {
    const { status, plate, model, driver } = await readTracking(page, name);
    return { status, texts: [plate, model, driver && `Driver ${driver}`].filter(Boolean) };
  }, ({ status, texts }) =>
    h('div.inline', statusMark(status), texts.map((text) => h('span', text))), 5000);
  return [
    heading(name, {
      back: ['Vehicles', link(['vehicles'])], detail,
      actions: [linkButton('Events', link(['events'], { vehicle: name }), 'bell'),
        linkButton('On the map', link(['map'], { vehicle: name }), 'map')],
    }),
    tabs('Parts of the vehicle', TABS.map((tab) =>
      [tab[1], link(['vehicles', name, tab[0]]), tab === current])),
    current?.[2](page, name),
  ];
};
