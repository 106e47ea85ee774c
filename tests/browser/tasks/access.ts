// Signing in, what each token may do, and names that look like markup.

import assert from 'node:assert/strict';
import { type User, task } from '../user';

const VIEWS = [
  'vehicles', 'vehicles/van-1/captures', 'vehicles/van-1/gateway', 'events', 'fences',
  'fences/West', 'queries', 'admin/vehicles', 'admin/configs', 'admin/drivers', 'admin/settings',
  'admin/notifications', 'admin/sinks',
];
const CHANGES = /^(Add|Area|Assign|Change|Confirm|Edit|Enrol|Import|New|Re[vm]|Save|Start)/;

interface Description {
  paths: Record<string, Record<string, unknown>>;
}

async function signInAs(user: User, token: { name: string; role: string }) {
  await user.signIn((await user.api<{ token: string }>('POST', '/tokens', token)).token);
}

/** Opens a view, and waits until all of it has loaded. */
async function visit(user: User, link: string): Promise<void> {
  await user.open(link);
  await user.page.evaluate(() => new Promise(requestAnimationFrame));
  await user.page.waitForFunction(() => !document.querySelector('.loading'));
}

task('a token is created, signs in by keyboard, and is revoked', async (user) => {
  const { page } = user;
  user.expectedErrors = /401/;
  await user.open('admin/tokens');
  await user.press('Create a token');
  await user.fill({ person: 'Night desk', name: 'night', groups: 'courier' });
  await user.press('Create');
  const token = await page.locator('dialog pre').innerText();
  await user.press('Close');
  await user.press(/Administrator$/);
  await user.press('Sign out');
  await user.sees('An administrator gives you one');
  await page.keyboard.type(token);
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'Vehicles', exact: true }).press('Enter');
  await user.sees('2 vehicles');
  assert.equal(await page.evaluate(() => document.cookie), '');
  await user.api('DELETE', '/tokens/night');
  await user.sees('Your sign-in has ended');
});

task('a driver’s token shows that driver’s alerts, and nothing else', async (user) => {
  await user.api('POST', '/vehicles', { vehicles: [{ name: 'cab' }] });
  await user.api('POST', '/assignments',
    { assignments: [{ driver: 'late-shift', vehicle: 'cab', from: Date.now() / 1000 - 600 }] });
  await Promise.all([user.page.waitForResponse(/v1\/alerts/),
    signInAs(user, { name: 'late-shift', role: 'driver' })]);
  assert.deepEqual(await user.page.locator('.sidebar nav a').allInnerTexts(), ['My alerts']);
  await user.api('POST', '/queries',
    { name: 'too-fast', expression: 'speed > 150', vehicles: ['cab'] });
  await user.api('POST', '/vehicles/cab/data', { samples: [{ time: Date.now(), speed: 160 }] });
  await user.sees('too-fast');
});

task('a read-only token can change nothing', async (user) => {
  await signInAs(user, { name: 'viewer', role: 'read' });
  for (const link of VIEWS) {
    await visit(user, link);
    const offered = await user.page.locator('main button, main [role=switch]').allInnerTexts();
    assert.deepEqual(offered.filter((text) => CHANGES.test(text)), [], link);
  }
  user.expectedErrors = /403/;
  const { paths } = await user.api<Description>('GET', '/openapi.json');
  const calls = Object.entries(paths).filter(([path]) => !path.endsWith('/session'))
    .flatMap(([path, methods]) => ['post', 'put', 'patch', 'delete'].filter((m) => m in methods)
      .map((method) => ({ method: method.toUpperCase(), url: path.replace(/{\w+}/g, 'van-1') })));
  assert(calls.length > 20);
  const allowed = await user.page.evaluate(async (all) => {
    const answers = await Promise.all(all.map(({ method, url }) =>
      fetch(url, { method, headers: { 'X-Caravan-Console': '1' } })));
    return all.filter((_call, i) => answers[i]?.status !== 403);
  }, calls);
  assert.deepEqual(allowed, []);
});

task('names that look like markup stay text, and fit a phone', async (user) => {
  const { page } = user, markup = '<b>bold</b> & <i>co';
  await user.api('PATCH', '/vehicles/courier-1', { model: markup });
  await user.api('POST', '/fences', {
    type: 'Feature', properties: { name: markup, radius_m: 300 },
    geometry: { type: 'Point', coordinates: [11, 48] },
  });
  await user.open('map?at=48,11,14');
  await user.sees(markup, page.locator('.leaflet-tooltip'));
  await page.setViewportSize({ width: 375, height: 700 });
  await user.press('Menu');
  await user.press('Fences');
  await user.sees(markup, page.locator('.rows'));
  await user.open('vehicles/courier-1');
  await user.sees(markup);
  for (const link of ['map', 'events', 'reports', 'demand', 'quality', 'monitoring', 'admin']) {
    await visit(user, link);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, link);
  }
});
