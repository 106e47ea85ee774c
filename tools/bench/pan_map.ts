// Opens the live map, pans it at several zooms, and prints what that cost as JSON.
// Usage: bench.mjs URL, with CARAVAN_TOKEN set.

import type { Page } from 'playwright-core';
import { launchChromium } from '../../tests/browser/chromium';

/** The simulated city's centre, from all of it in a few cells down to single vehicles. */
const CENTRE = '39,-98', ZOOMS = [5, 11, 13, 15, 16, 17];
const PAN_MS = 5000;

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  args: { name?: string };
  /** Microseconds on the clock, and of the thread's CPU. */
  dur?: number;
  tdur?: number;
}

async function pan(page: Page): Promise<void> {
  const endMs = Date.now() + PAN_MS;
  for (let turn = 0; Date.now() < endMs; turn += 2) {
    await page.mouse.move(700, 450);
    await page.mouse.down();
    await page.mouse.move(700 + 250 * Math.cos(turn), 450 + 250 * Math.sin(turn), { steps: 20 });
    await page.mouse.up();
  }
}

function mainThreadTasks(trace: Buffer): TraceEvent[] {
  const events = (JSON.parse(trace.toString()) as { traceEvents: TraceEvent[] }).traceEvents;
  const threads = events.filter(({ args }) => args.name === 'CrRendererMain');
  return events.filter(({ name, pid, tid }) => name.endsWith('::RunTask') &&
    threads.some((thread) => thread.pid === pid && thread.tid === tid));
}

const url = process.argv[2];
const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const network = await page.context().newCDPSession(page);
await network.send('Network.enable');
let bytes = 0;
network.on('Network.loadingFinished', ({ encodedDataLength }) => (bytes += encodedDataLength));

// From afar, so that the country outlines are part of it.
await page.goto(`${url}/#token=${process.env.CARAVAN_TOKEN}`, { waitUntil: 'commit' });
await page.locator('.statuses button').first().waitFor();
await page.goto(`${url}/#/map?at=${CENTRE},4`);
await page.waitForFunction(() => performance.getEntriesByType('resource')
  .some(({ name }) => name.endsWith('world.json')));
const firstLoadBytes = bytes;

const views = [];
for (const zoom of ZOOMS) {
  await page.goto(`${url}/#/map?at=${CENTRE},${zoom}`);
  await page.locator('.statuses button').first().waitFor();
  await browser.startTracing(page, { categories: ['toplevel'] });
  const [beganMs, bytesBefore] = [Date.now(), bytes];
  await pan(page);
  const bytesPerS = (1000 * (bytes - bytesBefore)) / (Date.now() - beganMs);
  const tasks = mainThreadTasks(await browser.stopTracing());
  const longestMs = (kind: 'dur' | 'tdur') =>
    tasks.reduce((most, task) => Math.max(most, task[kind] ?? 0), 0) / 1000;
  views.push({
    zoom, bytesPerS, tasks: tasks.length, wallMs: longestMs('dur'), cpuMs: longestMs('tdur'),
  });
}
console.log(JSON.stringify({ firstLoadBytes, views }));
await browser.close();
