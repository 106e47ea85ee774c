// The live map, and one vehicle.

import assert from 'node:assert/strict';
import { type User, task } from '../user';

interface MapView {
  vehicles: { name: string }[];
  cells: unknown[];
}

/** The next answer that the live map gets and `isWanted` accepts. */
async function mapView({ page }: User, isWanted: (view: MapView) => boolean): Promise<void> {
  await page.waitForResponse(async (response) => response.url().includes('/v1/map?') &&
    await response.json().then(isWanted, () => false));
}

task('the live map finds a vehicle, and gets only what is in view', async (user) => {
  const { page } = user, panel = page.locator('aside');
  await user.sees('Harsh braking', panel);
  await page.waitForFunction(() => {
    const canvas = document.querySelector('canvas.fleet') as HTMLCanvasElement;
    return canvas.getContext('2d')?.getImageData(0, 0, canvas.width, canvas.height).data
      .some(Boolean);
  });
  await user.choose('Group', 'courier');
  await user.sees('2 vehicles', panel);
  await user.fill({ search: 'rier-2' });
  await user.sees('1 vehicle', panel);
  await user.press(/^courier-2/, panel);
  await user.sees('Open vehicle');
  await mapView(user, ({ vehicles }) => vehicles.map(({ name }) => name).join() === 'courier-2');
  await user.open('map?at=48,11,12');
  await mapView(user, ({ vehicles, cells }) => !vehicles.length && !cells.length);
});

task('a vehicle shows its trouble codes and live values, in either units', async (user) => {
  const { page } = user;
  await user.open('vehicles/flawed');
  await user.sees(/^P0420$/);
  await user.press('Vehicles');
  await user.press('van-1');
  await user.sees('Engine.Gear');
  await user.sees(/^\d+\skm\/h$/, page.locator('.figures'));
  await user.press(/Administrator$/);
  await user.choose('Units', 'imperial');
  await user.choose('Theme', 'dark');
  await page.reload();
  await user.sees(/^\d+\smph$/, page.locator('.figures'));
  assert.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
});

task('a trip plays back on its map and charts together', async (user) => {
  const { page } = user;
  await user.open('vehicles/taxi-1/trips');
  await user.sees('Top speed');
  const places = () => Promise.all([
    page.locator('.map path.leaflet-interactive').getAttribute('d'),
    page.locator('.chart .mark').first().getAttribute('style'),
    page.locator('.player output').innerText(),
  ]);
  const before = await places();
  await user.choose('Pace', '60');
  await user.press('Play');
  await page.waitForFunction(() => {
    const slider = document.querySelector('[type=range]') as HTMLInputElement;
    return slider.valueAsNumber > Number(slider.min) + 45;
  });
  (await places()).forEach((place, i) => assert.notEqual(place, before[i]));
});

task('signals zoom from a month to single samples, with their flaws', async (user) => {
  const { page } = user;
  await user.open('vehicles/flawed/signals?signal=speed');
  await user.sees(/\d+ filled.*1 outlier.*1 gap/);
  await user.open('vehicles/taxi-1/signals?signal=speed');
  await user.press('30 days');
  await user.sees('30 days from');
  await user.press('1 h');
  await user.sees(/^1\sh from/);
  await page.getByLabel('rpm').check();
  const area = await page.locator('.u-over').nth(1).boundingBox();
  assert(area);
  await page.mouse.move(area.x + area.width / 2, area.y + 30);
  await page.mouse.down();
  await page.mouse.move(area.x + area.width / 2 + 10, area.y + 30, { steps: 2 });
  await page.mouse.up();
  await user.sees(/^\d\d\ss from/);
  await user.sees(/^\d\d samples/);
  assert.match(await user.download('CSV'), /^time,signal,value,quality\n[^]*,rpm,[^]*,speed,/);
});

task('a raw capture is ordered and downloaded', async (user) => {
  await user.open('vehicles/van-1/captures');
  await user.fill({ minutes: '0.05', ids: '0-7FF' });
  await user.sees('None yet');
  await user.press('Start a capture');
  await user.sees('Done');
  assert.match(await user.download('Download'), /^\(\d+\.\d{6}\) can0 [0-7][0-9A-F]{2}#/);
  await user.press('Gateway');
  await user.sees('Connected');
  await user.sees(/records? waiting/);
});

task('a lost connection shows, and resumes by itself', async (user) => {
  user.expectedErrors = /net::ERR_/;
  await user.sees('van-1');
  await user.ask('stop the server');
  await user.sees('Connection lost');
  await user.ask('start the server');
  await user.page.getByText('Connection lost').waitFor({ state: 'hidden' });
  await user.api('POST', '/vehicles', { vehicles: [{ name: 'after-the-restart' }] });
  await user.sees('after-the-restart');
});
