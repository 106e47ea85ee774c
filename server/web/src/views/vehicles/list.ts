import { get } from '../../core/api';
import { type Child, fill, h } from '../../core/dom';
import { STATUSES, type TrackingPage, byName, vehicleLink } from '../../core/fleet';
import { ago, count, sentence } from '../../core/format';
import type { Page, View } from '../../core/page';
import { mayForFleet } from '../../core/session';
import { quantity } from '../../core/units';
import { type Options, button, input, picker } from '../../ui/controls';
import { badge, card, empty, heading, linkButton, statusMark } from '../../ui/layout';
import { load } from '../../ui/load';
import { groupPicker } from '../../ui/pickers';
import { table } from '../../ui/table';
import { openEnrolment } from './enrol';

function listing(page: Page, found: TrackingPage): Child {
  return [
    card(null, table(byName(found.vehicles), [
      { title: 'Vehicle', cell: ({ name }) => h('a', { href: vehicleLink(name) }, name) },
      { title: 'Status', cell: (vehicle) => statusMark(vehicle.status) },
      { title: 'Speed', kind: 'number', cell: (vehicle) => quantity(vehicle.speed, 'km/h', 0) },
      { title: 'Driver', minor: true, cell: (vehicle) => vehicle.driver },
      { title: 'Plate', minor: true, cell: (vehicle) => vehicle.plate },
      { title: 'Model', minor: true, cell: (vehicle) => vehicle.model },
      {
        title: 'Trouble codes', minor: true,
        cell: ({ trouble_codes: codes }) => (codes.length ? badge(codes.join(' '), 'warn') : null),
      },
      { title: 'Last data', kind: 'number', cell: (vehicle) => ago(vehicle.time) },
    ], empty('No vehicles', 'None has been enrolled, or none matches.'))),
    h('div.actions',
      page.text('after') && linkButton('First page', page.with({ after: null }), 'back'),
      found.next && linkButton('Next page', page.with({ after: found.next }), 'forward')),
  ];
}

export const vehicleList: View = (page) => {
  const results = h('div'), size = h('span', '\u00a0');
  const nextScope = page.succession();
  function show(): void {
    const scope = nextScope();
    fill(results, load(scope, () => get<TrackingPage>(scope, '/tracking', {
      search: page.text('search'), group: page.text('group'), status: page.text('status'),
      after: page.text('after'), limit: 100,
    }), (found) => {
      fill(size, count(found.totals.vehicles, 'vehicle'));
      return listing(page, found);
    }, 3000));
  }
  show();
  const search = input('search', page.text('search'), {
    type: 'search', placeholder: 'Name, plate, driver', 'aria-label': 'Search vehicles',
    oninput: page.debounce(200, () => {
      page.remember({ search: search.value.trim(), after: null });
      show();
    }),
  });
  const statuses: Options = STATUSES.map((status) => [status, sentence(status)]);
  return [
    heading('Vehicles', {
      detail: size,
      actions: mayForFleet('admin') &&
        button('Enrol a vehicle', openEnrolment, { kind: 'primary', icon: 'plus' }),
    }),
    h('div.filters', search, groupPicker(page), picker('Status', [['', 'Any status'], ...statuses],
      page.text('status'), (status) => page.go({ status, after: null }))),
    results,
  ];
};
