// One signal over time. What was measured, filled, rejected or missing each looks different.

import type uPlot from 'uplot';
import { color, fill, h } from '../core/dom';
import { count, clockFine, dateTime, day, duration } from '../core/format';
import type { Scope } from '../core/scope';
import { quantity, unitOf } from '../core/units';
import { timeChart } from './chart';
import { legend } from './layout';
import type { Stretch } from './pickers';
import { type Point, type Trace, itemAt } from './signal-data';

interface Options {
  height?: number;
  /** A moment to mark, such as an event's. */
  mark?: number;
  onZoom?(stretch: Stretch): void;
  onClick?(time: number): void;
}

export interface SignalChart {
  element: HTMLElement;
  moveMark(time: number): void;
}

export function qualityLegend(): HTMLElement {
  return legend([['measured', 'Measured'], ['filled', 'Filled'], ['outlier', 'Outlier'],
    ['invalid', 'Not available'], ['gap', 'Gap']]);
}

/** Columns: time, measured, filled, lowest, highest. A null breaks a line; undefined does not. */
function columnsOf(trace: Trace): uPlot.AlignedData {
  const { fromMetric } = unitOf(trace.unit);
  const shown = (value?: number | null) => (value == null ? null : fromMetric(value));
  const gapStarts = new Map(trace.gaps.map((gap) => [gap.from, gap.to]));
  const points = trace.points.filter((point) => point.quality !== 'outlier');
  const rows = points.flatMap((point, i) => {
    const touchesFill = points.slice(Math.max(0, i - 1), i + 2).some((p) => p.quality === 'filled');
    const row = [point.time, point.quality === 'measured' ? shown(point.value) : null,
      touchesFill ? shown(point.value) : null, shown(point.min), shown(point.max)];
    const gapEnd = points[i + 1]?.time === point.time ? undefined : gapStarts.get(point.time);
    return gapEnd ? [row, [(point.time + gapEnd) / 2, null, null, null, null]] : [row];
  });
  return [0, 1, 2, 3, 4].map((column) => rows.map((row) => row[column])) as uPlot.AlignedData;
}

function shadeGaps(plot: uPlot, gaps: Stretch[]): void {
  plot.ctx.fillStyle = color('gap');
  for (const gap of gaps) {
    const left = plot.valToPos(gap.from, 'x', true);
    plot.ctx.fillRect(left, plot.bbox.top, plot.valToPos(gap.to, 'x', true) - left,
      plot.bbox.height);
  }
}

/** Outliers do not stretch the scale: one beyond it is an arrow at its edge. */
function markFlaws(plot: uPlot, trace: Trace): void {
  const { ctx, bbox } = plot;
  const size = 3.5 * devicePixelRatio, bottom = bbox.top + bbox.height;
  const { fromMetric } = unitOf(trace.unit);
  const colors = { filled: color('warn'), outlier: color('bad'), invalid: color('violet') };
  ctx.save();
  ctx.setLineDash([]);
  ctx.lineWidth = 1.5 * devicePixelRatio;
  for (const { time, value, quality } of trace.points) {
    if (quality === 'measured') continue;
    const x = plot.valToPos(time, 'x', true);
    const exact = value === null ? bottom : plot.valToPos(fromMetric(value), 'y', true);
    const y = Math.max(bbox.top + size, Math.min(bottom - size, exact || bottom));
    ctx.strokeStyle = colors[quality];
    ctx.beginPath();
    if (quality === 'filled') ctx.arc(x, exact, 0.8 * size, 0, 2 * Math.PI);
    for (const lean of { filled: [], outlier: [size, -size], invalid: [0] }[quality]) {
      const outwards = quality === 'outlier' ? Math.sign(exact - y) : 0;
      ctx.moveTo(x - lean, y - size * (outwards || 1));
      ctx.lineTo(outwards ? x : x + lean, y + size * (outwards || 1));
    }
    ctx.stroke();
  }
  ctx.restore();
}

function describe(trace: Trace, point: Point | undefined): string {
  if (!point) return '';
  const digits = trace.signal === 'lat' || trace.signal === 'lon' ? 6 : undefined;
  const value = point.label ?? quantity(point.value, trace.unit, digits);
  const quality = point.quality === 'measured' ? '' : ` (${point.flaw ?? point.quality})`;
  return trace.bucketS ? `${dateTime(point.time)} · mean ${value}`
    : `${day(point.time)}, ${clockFine(point.time)} · ${value}${quality}`;
}

function summarise({ points, bucketS, gaps }: Trace): string {
  if (!points.length) return 'No samples in this period';
  if (bucketS) return `Mean and range per ${duration(bucketS)}`;
  const some = (amount: number, noun: string, plural?: string) =>
    (amount ? [count(amount, noun, plural)] : []);
  const total = (quality: string) => points.filter((point) => point.quality === quality).length;
  return [count(total('measured'), 'sample'), ...some(total('filled'), 'filled', 'filled'),
    ...some(total('outlier'), 'outlier'), ...some(gaps.length, 'gap')].join(' · ');
}

export function signalChart(
  scope: Scope, trace: Trace, stretch: Stretch, options: Options = {},
): SignalChart {
  const summary = summarise(trace);
  const readout = h('span.readout', summary);
  const mark = h('div.mark', { hidden: true });
  const edge = { stroke: 'transparent', points: { show: false } };
  const { element, plot } = timeChart(scope, columnsOf(trace), {
    label: `${trace.signal}: ${summary}`, stretch, height: options.height ?? 150,
    onZoom: options.onZoom,
    series: [
      { stroke: color('accent'), width: 1.5, points: { fill: color('accent'), size: 4 } },
      { stroke: color('warn'), width: 1.5, dash: [4, 4], points: { show: false } },
      edge, edge,
    ],
    bands: [{ series: [4, 3], fill: color('accent-wash') }],
    hooks: {
      drawAxes: [(self) => shadeGaps(self, trace.gaps)],
      draw: [(self) => markFlaws(self, trace)],
      setCursor: [(self) => {
        const left = self.cursor.left ?? -1;
        fill(readout,
          left < 0 ? summary : describe(trace, itemAt(trace.points, self.posToVal(left, 'x'))));
      }],
    },
  });
  plot.over.append(mark);
  plot.over.addEventListener('click', (event) =>
    options.onClick?.(plot.posToVal(event.offsetX, 'x')));

  function placeMark(time: number): void {
    mark.hidden = false;
    mark.style.left = `${(100 * (time - stretch.from)) / (stretch.to - stretch.from)}%`;
  }
  if (options.mark) placeMark(options.mark);

  const unit = unitOf(trace.unit).name;
  return {
    element: h('figure.signal',
      h('figcaption', h('strong', trace.signal), h('span.quiet', unit), readout), element),
    moveMark(time) {
      placeMark(time);
      fill(readout, describe(trace, itemAt(trace.points, time)));
    },
  };
}
