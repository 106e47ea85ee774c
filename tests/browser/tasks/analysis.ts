// Reports, demand and data quality.

import assert from 'node:assert/strict';
import { task } from '../user';

task('reports are read, downloaded and printed', async (user) => {
  const { page } = user;
  await user.open('reports');
  await user.sees(/in Asia\/(Kolkata|Calcutta)/);
  await user.row('taxi-1').waitFor();
  assert.match(await user.download('CSV'), /distance_km[^]*taxi-1/);
  await user.press('Drivers’ scores');
  await user.row('taxi-1-a').locator('.meter').first().waitFor();
  assert.match(await user.download('CSV'), /^driver,distance_km,safety[^]*taxi-1-a/);
  await user.press('Profit');
  await user.sees('Fares');
  await page.emulateMedia({ media: 'print' });
  assert(await page.locator('.sidebar').isHidden());
  assert(await user.row('taxi-1-a').isVisible());
});

task('demand shows a zone with its forecast and price', async (user) => {
  await user.open('demand');
  await user.sees(/^×\d\.\d\d$/, user.row('West'));
  await user.press('West');
  await user.sees('Orders per half hour, West');
  await user.page.locator('.u-over').hover();
  await user.sees(/ 4 orders, forecast \d/);
});

task('data quality drills down to the vehicle at fault', async (user) => {
  const heat = user.page.locator('.heat');
  await user.open('quality');
  for (const step of ['speed', 'Rattler', '(unknown)']) {
    await user.press(step, heat);
    await user.sees(`: ${step}`, user.page.locator('.filters'));
  }
  await heat.getByRole('link', { name: /good, .*1 outlier/ }).waitFor();
  await user.press('flawed', heat);
  await user.sees('1 gap');
});
