// Plays a stretch of driving, with the map and the charts moving together.

import { type Child, fill, h } from '../../core/dom';
import { clockExact } from '../../core/format';
import type { Scope } from '../../core/scope';
import { createMap, pin } from '../../map/base';
import { type Fix, readTrack, showTrack } from '../../map/track';
import { button, input, picker } from '../../ui/controls';
import { icon } from '../../ui/icons';
import { card } from '../../ui/layout';
import { load } from '../../ui/load';
import type { Stretch } from '../../ui/pickers';
import { qualityLegend, signalChart } from '../../ui/signal-chart';
import { type Trace, itemAt, readTrace } from '../../ui/signal-data';
import { pickSignals, readLatest } from './latest';

const TICK_MS = 80;

function player(scope: Scope, stretch: Stretch, onMove: (time: number) => void) {
  let time = stretch.from, pace = 10, isPlaying = false, tickedMs = 0;
  const slider = input('time', time, {
    type: 'range', min: Math.floor(stretch.from), max: Math.ceil(stretch.to), 'aria-label': 'Time',
    oninput: () => moveTo(slider.valueAsNumber),
  });
  const shownTime = h('output');
  const playButton = button('Play', () => setPlaying(!isPlaying), { kind: 'primary' });

  function moveTo(wanted: number): void {
    time = Math.max(stretch.from, Math.min(stretch.to, wanted));
    slider.valueAsNumber = time;
    slider.ariaValueText = shownTime.textContent = clockExact(time);
    onMove(time);
  }
  function setPlaying(wanted: boolean): void {
    if (wanted && time >= stretch.to) moveTo(stretch.from);
    isPlaying = wanted;
    tickedMs = performance.now();
    fill(playButton, icon(wanted ? 'pause' : 'play'), wanted ? 'Pause' : 'Play');
  }
  void scope.repeat(TICK_MS, async () => {
    if (!isPlaying) return;
    moveTo(time + (pace * (performance.now() - tickedMs)) / 1000);
    setPlaying(time < stretch.to);
  });
  setPlaying(false);
  const paces = picker('Pace', [1, 10, 60].map((times) => [String(times), `${times}×`]),
    String(pace), (value) => (pace = Number(value)));
  return { moveTo, element: h('div.player', playButton, slider, shownTime, paces) };
}

function stage(scope: Scope, stretch: Stretch, track: Fix[], traces: Trace[]): Child {
  const box = createMap(scope, 'The trip’s route');
  box.element.classList.add('low');
  showTrack(box, track);
  const marker = track[0] && pin(track[0], 'text').addTo(box.map);
  const charts = traces.map((trace) => signalChart(scope, trace, stretch,
    { height: 110, onClick: (time) => controls.moveTo(time) }));
  const controls = player(scope, stretch, (time) => {
    marker?.setLatLng(itemAt(track, time) as Fix);
    for (const chart of charts) chart.moveMark(time);
  });
  controls.moveTo(stretch.from);
  return [
    track.length > 0 && box.element,
    card(null, controls.element, charts.map((chart) => chart.element), qualityLegend()),
  ];
}

export function playback(scope: Scope, vehicle: string, stretch: Stretch): Child {
  return load(scope, async () => {
    const samples = pickSignals(await readLatest(scope, vehicle),
      ['speed', 'rpm', 'soc', 'fuel_rate', 'altitude'], 2);
    return Promise.all([readTrack(scope, vehicle, stretch),
      Promise.all(samples.map((sample) => readTrace(scope, vehicle, sample, stretch)))]);
  }, ([track, traces], part) => stage(part, stretch, track, traces));
}
