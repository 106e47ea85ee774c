// Fences, queries, and the events that they and the applications raise.

import assert from 'node:assert/strict';
import { type User, task } from '../user';

async function ringOf(user: User, name: string): Promise<GeoJSON.Position[]> {
  const { features } = await user.api<GeoJSON.FeatureCollection<GeoJSON.Polygon>>(
    'GET', `/fences?format=geojson&name=${name}`);
  return features[0]?.geometry.coordinates[0] ?? [];
}

task('a fence is drawn, edited and imported', async (user) => {
  const { page } = user;
  await user.open('fences?at=39,-98,13');
  await user.press('Area');
  await user.fill({ name: 'Yard', speed_limit_kmh: '20' });
  await user.press('Save');
  await user.sees('at least 3 points');
  for (const [x, y] of [[100, 100], [300, 100], [200, 300]] as const) {
    await page.locator('.map-canvas').click({ position: { x, y } });
  }
  await user.press('Save');
  await user.press(/^Yard.*20\skm\/h$/);
  assert.equal((await ringOf(user, 'Yard')).length, 4);
  await page.getByTitle('Add a point').first().click();
  await user.press('Save');
  await page.getByLabel('Find a fence').waitFor();
  assert.equal((await ringOf(user, 'Yard')).length, 5);

  const pump = JSON.stringify({
    type: 'Feature', properties: { name: 'Pump', radius_m: 50 },
    geometry: { type: 'Point', coordinates: [-98, 39] },
  });
  await user.upload('pump.geojson', pump);
  await user.sees('Imported 1 fence');
  await user.upload('again.geojson', pump);
  await user.sees('Replaced 1 of the same name: Pump');
  await user.press(/^Pump/);
  await user.press('Remove');
  await user.press('Remove');
  await page.getByLabel('Find a fence').waitFor();
  assert.doesNotMatch(await user.download('Export'), /Pump/);
});

task('a query is completed, corrected, tried and switched on', async (user) => {
  const { page } = user, editor = page.getByRole('textbox', { name: 'Condition' });
  await user.open('queries');
  await Promise.all([page.waitForResponse(/latest/), user.press('New query')]);
  await editor.pressSequentially('gnss_s');
  await page.getByRole('option', { name: /^gnss_speed/ }).waitFor();
  await editor.press('Enter');
  await editor.pressSequentially(' > > 30');
  await user.sees('column 14');
  assert.equal(await page.locator('.editor mark').innerText(), '>');
  await editor.fill('avg(sped, 10s) > 30');
  await user.sees('have no signal “sped”');
  await editor.fill('gnss_speed > 30');
  await user.sees('The condition is valid');
  await user.fill({ name: 'brisk', vehicle: 'courier-1', vehicles: 'van-1' });
  await user.press('Try');
  await user.sees(/^[1-9]\d* match/);
  await page.getByLabel('Map of the matches').locator('path').first().waitFor();
  await user.press('Save and start');
  await user.sees(/^On the vehicle$/);
  await Promise.all([page.waitForResponse(/queries\/brisk$/), page.getByRole('switch').uncheck()]);
  assert((await user.api<{ paused: boolean }>('GET', '/queries/brisk')).paused);
});

task('a fuel event shows its tank, and is confirmed', async (user) => {
  await user.open('events');
  await user.choose('Kind', 'Fuel');
  await user.press('Fuel drop');
  await user.page.getByRole('img', { name: /^fuel_level/ }).waitFor();
  await user.press('Confirm');
  await user.sees(/^Confirmed$/, user.page.locator('.verdicts'));
  await user.open('events?verdict=confirmed');
  await user.sees('courier-2', user.row('Fuel drop'));
  assert.equal(await user.page.locator('tbody tr').count(), 1);
  await user.fill({ day: '2020-03-01' });
  await user.sees('No events');
  assert.match(user.page.url(), /from=1583001000&to=1583087400/);
});
