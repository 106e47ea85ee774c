// Charts over time, in the theme's colours and as wide as their place.

import uPlot from 'uplot';
import { color, h } from '../core/dom';
import { DAY, MINUTE, clock, clockExact, clockFine, day, number } from '../core/format';
import type { Scope } from '../core/scope';
import type { Stretch } from './pickers';

export interface Chart {
  element: HTMLElement;
  plot: uPlot;
}

interface ChartOptions extends Partial<uPlot.Options> {
  label: string;
  stretch: Stretch;
  series: uPlot.Series[];
  /** Lets the user drag over a stretch. */
  onZoom?(stretch: Stretch): void;
}

function timeLabels(_plot: uPlot, times: number[], _axis: number, _space: number, step: number) {
  return times.map((time) => {
    const local = new Date(time * 1000);
    if (step < MINUTE) return step < 1 ? clockFine(time) : clockExact(time);
    return step >= DAY || !(local.getHours() + local.getMinutes()) ? day(time) : clock(time);
  });
}

function valueLabels(_plot: uPlot, values: number[], _axis: number, _space: number, step: number) {
  const digits = Math.min(6, step.toFixed(6).replace(/0+$/, '').split('.')[1]?.length ?? 0);
  return values.map((value) => number(value, digits));
}

export function timeChart(scope: Scope, data: uPlot.AlignedData, options: ChartOptions): Chart {
  const { label, stretch, series, onZoom, hooks, scales, ...rest } = options;
  const element = h('div.chart', { role: 'img', 'aria-label': label });
  const axis = {
    stroke: color('text-quiet'), font: '11px Inter, sans-serif', ticks: { show: false },
    grid: { stroke: color('line-faint'), width: 1 },
  };
  const zoom = (plot: uPlot) => {
    const { left, width } = plot.select;
    if (width < 5) return;
    onZoom?.({ from: plot.posToVal(left, 'x'), to: plot.posToVal(left + width, 'x') });
  };
  const plot = new uPlot({
    width: 600, height: 150, padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, sync: { key: 'time' }, drag: { x: !!onZoom, setScale: false } },
    scales: { x: { range: [stretch.from, stretch.to] }, ...scales },
    axes: [
      { ...axis, size: 26, space: 96, values: timeLabels },
      { ...axis, size: 58, space: 28, values: valueLabels },
    ],
    series: [{}, ...series],
    hooks: { setSelect: [zoom], ...hooks },
    ...rest,
  }, data, element);
  const observer = new ResizeObserver(() => requestAnimationFrame(() => {
    const width = element.clientWidth;
    if (width && width !== plot.width) plot.setSize({ width, height: plot.height });
  }));
  observer.observe(element);
  scope.onEnd(() => {
    observer.disconnect();
    plot.destroy();
  });
  return { element, plot };
}
