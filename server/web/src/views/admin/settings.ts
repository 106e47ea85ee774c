// The applications' settings: tank sizes, prices and thresholds. They are always metric.

import { get, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { date, number } from '../../core/format';
import type { Page } from '../../core/page';
import { may } from '../../core/session';
import { button, field, input, numberInput, select } from '../../ui/controls';
import { formDialog } from '../../ui/dialog';
import { card } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';

interface Setting {
  name: string;
  unit: string;
  about: string;
  default: number;
  minimum: number;
  maximum: number;
  values: { vehicle: string | null; group: string | null; from: number | null; value: number }[];
}

function change({ name, about, unit, minimum, maximum }: Setting): void {
  formDialog(name, [
    h('p.quiet', about),
    h('div.fields',
      field('For', select('kind',
        [['all', 'All vehicles'], ['group', 'A group'], ['vehicle', 'One vehicle']])),
      field('Its name', input('target'))),
    field(unit ? `Value (${unit})` : 'Value',
      numberInput('value', undefined, { min: minimum, max: maximum }),
      'Leave it empty to clear it. Past results are worked out again.'),
  ], 'Save', (entries) => send('POST', '/settings', {
    [entries.text('kind')]: entries.text('kind') === 'all' || entries.text('target'),
    values: { [name]: entries.number('value') ?? null },
  }));
}

function valuesOf({ values }: Setting): string {
  const texts = values.slice(0, 6).map(({ vehicle, group, from, value }) =>
    `${vehicle ?? group ?? 'All'}: ${value}${from ? ` from ${date(from)}` : ''}`);
  return [...texts, ...values.length > 6 ? [`${number(values.length - 6)} more`] : []].join(' · ');
}

export function settings(page: Page): Child {
  return card('Sizes, prices and thresholds',
    load(page, () => get<{ settings: Setting[] }>(page, '/settings'), (found) =>
      table(found.settings, [
        {
          title: 'Setting', kind: 'prose',
          cell: ({ name, about }) => [h('code', name), h('div', h('small', about))],
        },
        { title: 'Default', minor: true, cell: (setting) => `${setting.default} ${setting.unit}` },
        { title: 'Set', cell: valuesOf },
        may('write') && {
          title: '', kind: 'actions', cell: (setting) => button('Change', () => change(setting)),
        },
      ])));
}
