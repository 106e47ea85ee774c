// Runs tasks for test_console.py, in one browser. The two exchange lines of JSON: a task's name and
// site come in, and `["done", failure]` goes out, after any requests of the task.

import { createInterface } from 'node:readline';
import type { Page } from 'playwright-core';
import { launchChromium } from './chromium';
import './tasks/access';
import './tasks/administration';
import './tasks/analysis';
import './tasks/fleet';
import './tasks/rules';
import { type Site, User, tasks } from './user';

const PATIENCE_MS = 60_000;
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function receive<T>(): Promise<T> {
  return JSON.parse((await lines.next()).value ?? 'null') as T;
}

function ask<T>(...request: string[]): Promise<T> {
  console.log(JSON.stringify(request));
  return receive();
}

/** Gives what went wrong, or nothing. */
async function run(page: Page, name: string, site: Site): Promise<string> {
  const user = new User(page, { ...site }, ask), problems: string[] = [];
  page.on('pageerror', (error) => problems.push(String(error.stack)));
  page.on('console', (message) => {
    if (message.type() !== 'error' || user.expectedErrors?.test(message.text())) return;
    problems.push(`${message.text()} ${message.location().url}`);
  });
  page.on('request', (request) => {
    if (new URL(request.url()).hostname !== '127.0.0.1') problems.push(`Loaded ${request.url()}`);
  });
  try {
    const steps = tasks.get(name);
    if (!steps) throw new Error('main.ts does not import this task');
    await page.setViewportSize({ width: 1100, height: 700 });
    await user.signIn(site.token);
    await steps(user);
  } catch (problem) {
    problems.push(String((problem as Error).stack),
      `At ${page.url()}:`, (await page.locator('body').innerText()).slice(0, 2000));
  }
  await page.evaluate(() => localStorage.clear());
  await page.emulateMedia({ media: 'screen' });
  // Either ends the view's requests. A server that the task started is about to go.
  await (user.site.url === site.url ? user.open('nowhere') : page.goto('about:blank'));
  page.removeAllListeners();
  return problems.join('\n');
}

const browser = await launchChromium();
// All tasks share it, since a new one costs more than most of them.
const page = await browser.newPage(
  { locale: 'en-GB', timezoneId: 'Asia/Kolkata', reducedMotion: 'reduce' });
page.setDefaultTimeout(PATIENCE_MS);
let next = await receive<[string, Site] | null>();
while (next) next = await ask('done', await run(page, ...next));
await browser.close();
