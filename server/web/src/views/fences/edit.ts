// One fence: its shape on the map, and its rules in a form.

import { get, send } from '../../core/api';
import { type Child, h } from '../../core/dom';
import { MINUTE } from '../../core/format';
import { type Page, link, navigate } from '../../core/page';
import type { Scope } from '../../core/scope';
import { mayForFleet } from '../../core/session';
import { unitOf } from '../../core/units';
import type { MapBox } from '../../map/base';
import { type Fence, type FenceProperties, fenceLayer } from '../../map/fences';
import { type Entries, button, checkbox, field, form, input, numberInput } from '../../ui/controls';
import { dangerButton } from '../../ui/dialog';
import { card, linkButton } from '../../ui/layout';
import { type Kind, ShapeEditor, editablePoints } from './shape-editor';

type Measure = 'radius_m' | 'width_m' | 'speed_limit_kmh';

const UNITS = { radius_m: 'm', width_m: 'm', speed_limit_kmh: 'km/h' };
const USUAL_SIZES = { circle: { radius_m: 200 }, corridor: { width_m: 100 }, area: {} };

/** A field in the user's units. Left untouched, it keeps its metric value exactly. */
function measureField(label: string, name: Measure, metric: number | undefined) {
  const unit = unitOf(UNITS[name]);
  const shown = metric ? Number(unit.fromMetric(metric).toFixed(1)) : undefined;
  const box = numberInput(name, shown, { required: name !== 'speed_limit_kmh' });
  return {
    element: field(`${label} (${unit.name})`, box),
    value: () => (box.value === box.defaultValue ? metric
      : box.valueAsNumber / unit.fromMetric(1) || undefined),
  };
}

async function refuseTakenName(scope: Scope, name: string): Promise<void> {
  const { fences } = await get<{ fences: FenceProperties[] }>(scope, '/fences');
  if (fences.some((fence) => fence.name.toLowerCase() === name.toLowerCase())) {
    throw new Error(`There is already a fence called “${name}”.`);
  }
}

function advice(kind: Kind, isNew: boolean, isEditable: boolean): string {
  if (!isEditable) return 'To change this shape, import it again.';
  if (!isNew) return 'Drag a point to move it. Click a faint one to add, or a solid one to remove.';
  return `Click the map to place ${kind === 'circle' ? 'its centre' : 'each point'}, or move the `
    + 'map with the arrow keys and press Enter.';
}

export function fenceForm(page: Page, box: MapBox, kind: Kind, fence?: Fence): Child {
  const known: Partial<FenceProperties> = fence?.properties ?? USUAL_SIZES[kind];
  const mayEdit = mayForFleet('write');
  const points = fence ? editablePoints(fence.geometry) : [];
  const holes = fence?.geometry.type === 'Polygon' ? fence.geometry.coordinates.slice(1) : [];
  const editor = points && mayEdit ? new ShapeEditor(page, box.map, kind, points, holes) : null;
  if (fence && !editor) fenceLayer(box.map, fence, { weight: 2.5 }).addTo(box.map);

  const sizeName = kind === 'circle' ? 'radius_m' : 'width_m';
  const size = kind !== 'area' &&
    measureField(kind === 'circle' ? 'Radius' : 'Width', sizeName, known[sizeName]);
  const sizeNow = () => (size ? { [sizeName]: size.value() ?? 0 } : {});
  const limit = measureField('Speed limit', 'speed_limit_kmh', known.speed_limit_kmh);
  editor?.setSize(sizeNow());

  const leave = () => navigate(link(['fences'], { at: page.text('at') }));
  async function save(entries: Entries): Promise<void> {
    const geometry = editor?.geometry() ?? fence?.geometry;
    const name = entries.text('name');
    if (!fence) await refuseTakenName(page, name);
    await send('POST', '/fences', {
      type: 'Feature', geometry,
      properties: {
        ...known, ...sizeNow(), name, speed_limit_kmh: limit.value(),
        dwell_s: MINUTE * (entries.number('dwell') ?? 0) || undefined,
        zone: entries.isOn('zone'), events: entries.isOn('events'),
      },
    });
    leave();
  }

  const fields =
    h('fieldset.form', { disabled: !mayEdit, oninput: () => editor?.setSize(sizeNow()) },
    field('Name', input('name', known.name, { required: true, readonly: !!fence })),
    size && size.element,
    h('div.fields', limit.element,
      field('Long stay (min)', numberInput('dwell', known.dwell_s && known.dwell_s / MINUTE))),
    checkbox('events', 'Raise events', known.events ?? !known.zone),
    checkbox('zone', 'Forecast demand and set prices here', known.zone));
  return card(fence?.properties.name ?? `New ${kind}`,
    mayEdit && h('p.quiet', advice(kind, !fence, !!editor)),
    form(fields, mayEdit && 'Save', save, [
      linkButton(mayEdit ? 'Cancel' : 'Back', link(['fences'], { at: page.text('at') })),
      !fence && kind !== 'circle' && button('Undo a point', () => editor?.removeLast()),
      fence && mayEdit && dangerButton('Remove', `Remove ${known.name}?`, 'Its events stay.',
        async () => {
          await send('DELETE', '/fences', undefined, { name: known.name });
          leave();
        }),
    ]));
}
