// Choosing a vehicle, a group or a stretch of time.

import { get } from '../core/api';
import { type Attributes, type Child, fill, h } from '../core/dom';
import type { TrackingPage } from '../core/fleet';
import { DAY, HOUR, MINUTE, fromLocalIso, localIso, now } from '../core/format';
import type { Page } from '../core/page';
import type { Scope } from '../core/scope';
import { attempt, input, picker } from './controls';
import { segments } from './layout';

let listsMade = 0;

/** An input that offers what `suggest` gives for its text. */
export function suggestingInput(
  scope: Scope, name: string, value: string, suggest: (text: string) => Promise<string[]>,
  more: Attributes = {},
): HTMLElement {
  const list = h('datalist', { id: `suggestions-${listsMade++}` });
  const offer = scope.debounce(200, () => void attempt(async () =>
    fill(list, (await suggest(box.value)).map((each) => h('option', { value: each })))));
  const box = input(name, value, { list: list.id, oninput: offer, onfocus: offer, ...more });
  return h('span.suggesting', box, list);
}

export function vehicleInput(scope: Scope, name: string, value = '', more: Attributes = {}) {
  return suggestingInput(scope, name, value, async (search) => {
    const found = await get<TrackingPage>(scope, '/tracking', { search, limit: 20 });
    return found.vehicles.map((vehicle) => vehicle.name);
  }, more);
}

export async function groupNames(scope: Scope): Promise<string[]> {
  const { groups } = await get<{ groups: { name: string }[] }>(scope, '/groups');
  return groups.map((group) => group.name);
}

/** Sets the view's parameter `group`. */
export function groupPicker(page: Page): HTMLElement {
  const current = page.text('group');
  const element = picker('Group', [['', current || 'All groups']], '',
    (group) => page.go({ group, after: null }));
  void attempt(async () => {
    fill(element, ['', ...await groupNames(page)].map((name) =>
      h('option', { value: name, selected: name === current }, name || 'All groups')));
  });
  return element;
}

const SPANS = {
  '10 min': 10 * MINUTE, '1 h': HOUR, '6 h': 6 * HOUR, '24 h': DAY, '7 days': 7 * DAY,
  '30 days': 30 * DAY, '1 year': 366 * DAY,
};
type SpanName = keyof typeof SPANS;

export interface Stretch {
  from: number;
  to: number;
}

/** The stretch that the link names, by `from` and `to`, or by a `span` that ends at `end`. */
export function stretchPicker(
  page: Page, offered: SpanName[], usual: SpanName, end = Math.ceil(now()),
): Stretch & { control: Child } {
  const from = page.number('from'), to = page.number('to');
  const isExact = from !== undefined && to !== undefined && from < to;
  const span = page.number('span') ?? SPANS[usual];
  const control = segments('Period', offered.map((name) =>
    [name, page.with({ span: SPANS[name], from: null, to: null }),
      !isExact && SPANS[name] === span]));
  return isExact ? { from, to, control } : { from: end - span, to: end, control };
}

/** Sets the stretch to one local day. */
export function dayPicker(page: Page): HTMLElement {
  const from = page.number('from');
  const box = input('day', from === undefined ? '' : localIso(from).slice(0, 10), {
    type: 'date', 'aria-label': 'Day', min: '1990-01-01',
    onchange: () => {
      if (!box.validity.valid) return; // a year that is half typed
      const last = box.value ? fromLocalIso(`${box.value}T23:59:59`) : undefined;
      page.go({ from: fromLocalIso(box.value), to: last && last + 1, after: null });
    },
  });
  return box;
}
