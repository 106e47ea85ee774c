// Makes a config from a DBC file: tick signals, see what they cost, and roll it out.

import { send } from '../../core/api';
import { type Child, fill, h } from '../../core/dom';
import { bytes, count } from '../../core/format';
import { link, navigate } from '../../core/page';
import {
  type Entries, type Options, field, fileButton, form, input, numberInput, picker, select,
} from '../../ui/controls';
import { card, empty, linkButton, notice, toast } from '../../ui/layout';
import { table } from '../../ui/table';
import { type ChosenSignal, monthlyBytes } from './data-estimate';

interface Signal extends ChosenSignal {
  name: string;
  unit: string;
  isChosen?: boolean;
  /** The well-known signal that it stands for. */
  role?: string;
}

interface Dbc {
  name: string;
  base64: string;
  signals: Signal[];
  wellKnown: { name: string; unit: string }[];
}

const RATES: Options = [0.1, 0.2, 1, 2, 5, 10, 20, 50, 100].map((hz) => [`${hz}`, `${hz} Hz`]);

/** Factors into the units of the well-known signals, by "FROM>TO". */
const SCALES = new Map([
  ['m/s>km/h', 3.6], ['mph>km/h', 1.609344], ['m>km', 0.001], ['mi>km', 1.609344],
  ['miles>km', 1.609344], ['g>m/s²', 9.80665], ['mv>V', 0.001], ['ml>L', 0.001],
]);

async function readDbc(file: File): Promise<Dbc> {
  const found = await send<{ signals: Signal[]; well_known: Dbc['wellKnown'] }>(
    'POST', '/dbc', file, { name: file.name });
  const content = Array.from(new Uint8Array(await file.arrayBuffer()),
    (byte) => String.fromCharCode(byte)).join('');
  return {
    name: file.name.replace(/[^\w.-]/g, '_'), base64: btoa(content), wellKnown: found.well_known,
    signals: found.signals.map((signal) => ({ ...signal, rateHz: 1 })),
  };
}

function configText(dbc: Dbc, bus: string, flushS: number): string {
  const sections = dbc.signals.filter((signal) => signal.isChosen).map((signal) => {
    const { name, role, rateHz, unit } = signal;
    const roleUnit = dbc.wellKnown.find((known) => known.name === role)?.unit;
    const scale = SCALES.get(`${unit.toLowerCase()}>${roleUnit}`);
    return [`[signal ${role || name}]`, role && `from = ${name}`, scale && `scale = ${scale}`,
      `rate = ${rateHz}Hz`].filter(Boolean).join('\n');
  });
  return [`[uplink]\nflush = ${flushS}s`, `[can ${bus}]\ndbc = ${dbc.name}`,
    '[signal *]\nrate = off', ...sections].join('\n\n').concat('\n');
}

function signalTable(dbc: Dbc, onChange: () => void): Child {
  const roles: Options = [['', '–'], ...dbc.wellKnown.map(({ name }): Options[0] => [name, name])];
  const set = (signal: Signal, change: Partial<Signal>) => {
    Object.assign(signal, change);
    draw();
    onChange();
  };
  const list = h('div');
  const draw = () => fill(list, table(dbc.signals.filter(({ name }) =>
    name.toLowerCase().includes(search.value.trim().toLowerCase())), [
    {
      title: 'Signal',
      cell: (signal) => h('label.check', h('input', {
        type: 'checkbox', checked: signal.isChosen,
        onchange: () => set(signal, { isChosen: !signal.isChosen }),
      }), signal.name),
    },
    { title: 'Unit', minor: true, cell: (signal) => signal.unit },
    {
      title: 'Rate',
      cell: (signal) => signal.isChosen && picker(`Rate of ${signal.name}`, RATES,
        `${signal.rateHz}`, (hz) => set(signal, { rateHz: Number(hz) })),
    },
    {
      title: 'Use as',
      cell: (signal) => signal.isChosen &&
        picker(`Use of ${signal.name}`, roles, signal.role ?? '', (role) => set(signal, { role })),
    },
  ], empty('No signal matches')));
  const search = input('search', '', {
    type: 'search', placeholder: 'Find a signal', 'aria-label': 'Find a signal', oninput: draw,
  });
  draw();
  return [search, list];
}

async function rollOut(entries: Entries, dbc: Dbc | undefined): Promise<void> {
  const kind = entries.text('kind');
  if (kind !== 'all' && !entries.text('target')) throw new Error(`Name the ${kind}.`);
  const pushed = await send<{ version: number; warnings: string[] }>('POST', '/configs', {
    ini: `${entries.text('ini')}\n`, files: dbc && { [dbc.name]: dbc.base64 },
    [kind]: kind === 'all' || entries.text('target'),
    first: entries.number('first'), note: entries.text('note'),
  });
  toast(notice(pushed.warnings.length ? 'warn' : 'good',
    [`Version ${pushed.version} is on its way.`, ...pushed.warnings].join(' ')));
  navigate(link(['admin', 'configs']));
}

export function configBuilder(): Child {
  let dbc: Dbc | undefined;
  const bus = input('bus', 'can0', { oninput: rewrite });
  const flush = numberInput('flush', 2, { min: 0.1, oninput: rewrite });
  const hours = numberInput('hours', 8, { max: 24, oninput: estimate });
  const text = h('textarea.code', { name: 'ini', rows: 9, required: true, spellcheck: 'false' });
  const cost = h('div.estimate', { role: 'status' });
  const signals = h('div.stack', empty('Upload the vehicles’ DBC file',
    'Then tick the signals to collect. Applications read those that you use as speed, lat, ',
    'fuel_level and so on.'));

  function estimate(): void {
    const chosen = dbc?.signals.filter((signal) => signal.isChosen) ?? [];
    const size = monthlyBytes(chosen, flush.valueAsNumber || 2, hours.valueAsNumber || 0);
    fill(cost, h('strong', bytes(Number(size.toPrecision(2)))),
      h('small', `a month for each vehicle, roughly, for ${count(chosen.length, 'signal')}`));
  }
  function rewrite(): void {
    if (dbc) text.value = configText(dbc, bus.value.trim(), flush.valueAsNumber || 2);
    estimate();
  }
  estimate();

  const upload = fileButton('Upload a DBC file', '.dbc', async (file) => {
    dbc = await readDbc(file);
    fill(signals, signalTable(dbc, rewrite));
    rewrite();
  });
  return h('div.side-right',
    card(['Signals', upload], signals),
    h('div.stack',
      card('Data', cost, h('div.fields',
        field('Driving hours a day', hours), field('Send every (s)', flush)),
      h('small', 'Signals that a gateway’s own config names are still sent, on top of these.')),
      card('Roll out', form([
        h('div.fields',
          field('To', select('kind',
            [['group', 'A group'], ['vehicle', 'One vehicle'], ['all', 'All vehicles']])),
          field('Its name', input('target')),
          field('CAN interface', bus),
          field('Try first on',
            numberInput('first', undefined, { min: 1, step: 1, placeholder: 'All' }))),
        field('Note', input('note')),
        field('Config', text, 'Written anew at each tick, so edit it last.'),
      ], 'Roll out', (entries) => rollOut(entries, dbc),
      linkButton('Cancel', link(['admin', 'configs']))))));
}
