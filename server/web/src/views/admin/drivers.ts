// Drivers, and which vehicle each has.

import { apiUrl, get, path, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { vehicleLink } from '../../core/fleet';
import { dateTime, fromLocalIso, localIso, now } from '../../core/format';
import { type Page, redraw } from '../../core/page';
import { may } from '../../core/session';
import { button, field, input } from '../../ui/controls';
import { dangerButton, dialog, formDialog } from '../../ui/dialog';
import { card, empty, linkButton } from '../../ui/layout';
import { load } from '../../ui/load';
import { vehicleInput } from '../../ui/pickers';
import { table } from '../../ui/table';

interface Driver {
  name: string;
  contact: string;
  note: string;
}

interface Assignment {
  driver: string;
  vehicle: string;
  from: number;
  to: number | null;
}

function edit(driver?: Driver): void {
  formDialog(driver?.name ?? 'Add a driver', [
    field('Name', input('name', driver?.name, { required: true, readonly: !!driver })),
    field('Contact', input('contact', driver?.contact)),
    field('Note', input('note', driver?.note)),
  ], 'Save', (entries) => send('POST', '/drivers',
    { name: entries.text('name'), contact: entries.text('contact'), note: entries.text('note') },
    { new: !driver }));
}

function assign(page: Page, driver: string): void {
  formDialog(`Give ${driver} a vehicle`, [
    field('Vehicle', vehicleInput(page, 'vehicle', '', { required: true })),
    field('From', input('from', localIso(now()), { type: 'datetime-local', required: true }),
      'It may lie in the past: trips, scores and reports are corrected.'),
    field('Until', input('to', '', { type: 'datetime-local' }), 'Leave it empty for no end.'),
  ], 'Assign', (entries) => send('POST', '/assignments', {
    assignments: [{
      driver, vehicle: entries.text('vehicle'),
      from: fromLocalIso(entries.text('from')), to: fromLocalIso(entries.text('to')),
    }],
  }));
}

/** Leaves the vehicle without an assigned driver, from then until the assignment's end. */
function withdraw({ vehicle, to }: Assignment, from: number): Promise<unknown> {
  return send('POST', '/assignments',
    { assignments: [{ vehicle, driver: null, from, to: to ?? undefined }] });
}

function showAssignments(page: Page, driver: string): void {
  dialog(`Vehicles given to ${driver}`, (close) => {
    const change = (label: string, held: Assignment, from: number) => button(label, async () => {
      await withdraw(held, from);
      close();
      redraw();
    });
    const isCurrent = ({ from, to }: Assignment) => from < now() && now() < (to ?? Infinity);
    return [
      load(page, () => get<{ assignments: Assignment[] }>(page, '/assignments', { driver }),
        ({ assignments }) => table(assignments.sort((a, b) => b.from - a.from), [
          { title: 'Vehicle', cell: (held) => held.vehicle },
          {
            title: 'When', kind: 'prose',
            cell: ({ from, to }) => `${dateTime(from)} – ${to ? dateTime(to) : 'no end'}`,
          },
          {
            title: '', kind: 'actions',
            cell: (held) => [isCurrent(held) && change('End now', held, Math.floor(now())),
              change('Remove', held, held.from)],
          },
        ], empty('None', 'Shifts that a phone or dispatch system reports are not listed here.'))),
      h('div.actions', button('Close', close)),
    ];
  });
}

function actionsFor(page: Page, driver: Driver): Child {
  const data = path`/drivers/${driver.name}/data`;
  return [
    button('Assign', () => assign(page, driver.name)),
    button('Vehicles', () => showAssignments(page, driver.name)),
    button('Edit', () => edit(driver)),
    linkButton('Export', apiUrl(data), undefined, { file: `${driver.name}.jsonl` }),
    may('admin') && dangerButton('Erase', `Erase ${driver.name}?`,
      'This also erases, for good, all that vehicles recorded while this driver had them.',
      () => send('DELETE', data)),
  ];
}

export function drivers(page: Page): Child {
  const read = () => Promise.all([
    get<{ drivers: Driver[]; next: string | null }>(page, '/drivers',
      { after: page.text('after') }),
    get<{ assignments: Assignment[] }>(page, '/assignments',
      { from: Math.floor(now()), to: Math.floor(now()) + 1 }),
  ]);
  const add = may('write') &&
    button('Add a driver', () => edit(), { kind: 'primary', icon: 'plus' });
  return card(['Drivers', add], load(page, read, ([found, { assignments }]) => [
    table(found.drivers, [
      { title: 'Driver', cell: (driver) => driver.name },
      {
        title: 'Assigned now',
        cell: ({ name }) => h('div.inline', assignments.filter(({ driver }) => driver === name)
          .map(({ vehicle }) => h('a', { href: vehicleLink(vehicle) }, vehicle))),
      },
      { title: 'Contact', minor: true, cell: (driver) => driver.contact },
      { title: 'Note', minor: true, kind: 'prose', cell: (driver) => driver.note },
      may('write') && { title: '', kind: 'actions', cell: (driver) => actionsFor(page, driver) },
    ], empty('No drivers yet', 'With drivers assigned, trips, scores and reports name them.')),
    h('div.actions',
      found.next && linkButton('Next page', page.with({ after: found.next }), 'forward')),
  ]));
}
