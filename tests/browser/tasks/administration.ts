// From an empty server to a fleet that is looked after.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { type Site, task } from '../user';

task('an empty server leads to a first vehicle, which is then revoked', async (user) => {
  Object.assign(user.site, await user.ask<Site>('start an empty server'));
  await user.signIn(user.site.token);
  await user.sees('Connect your first vehicle');
  await user.press('Enrol a vehicle');
  await user.fill({ name: 'van-7', plate: 'B-XY 7' });
  await user.press('Enrol');
  await user.sees('Config for van-7');
  await user.ask('run an agent', await user.download('Download'));
  await user.press('Close');
  await user.open('vehicles/van-7');
  await user.sees('Engine.Gear');
  await user.open('vehicles/van-7/gateway');
  await user.sees(/^1\ss$/, user.row('Engine.Gear'));
  await user.open('admin/vehicles');
  user.expectedErrors = /409/;
  await user.press('Enrol a vehicle');
  await user.fill({ name: 'VAN-7', plate: 'other' });
  await user.press('Enrol');
  await user.sees('is called "van-7" already');
  await user.press('Cancel');
  assert.equal((await user.api<{ plate: string }>('GET', '/vehicles/van-7')).plate, 'B-XY 7');
  await user.press('Revoke');
  await user.press('Revoke');
  await user.sees('Revoked', user.row('van-7'));
});

task('signals are ticked in a DBC file, and the agent runs that config', async (user) => {
  const { page } = user, estimate = page.locator('.estimate strong');
  await user.open('admin/configs');
  await user.press('New config');
  await user.upload('van.dbc', await readFile('examples/drive.dbc'));
  await page.getByRole('checkbox', { name: 'Wheels.Speed' }).check();
  const slow = parseFloat(await estimate.innerText());
  await user.choose('Rate of Wheels.Speed', '20');
  assert(parseFloat(await estimate.innerText()) > slow && slow > 0);
  await user.choose('Use of Wheels.Speed', 'speed');
  await page.locator('[name=kind]').selectOption('vehicle');
  await user.fill({ target: 'van-1' });
  await user.press('Roll out');
  await user.sees('1 of 1', user.row('van-1'));
  await user.open('vehicles/van-1/gateway');
  await user.sees('Applied');
  await user.sees('rate = 20Hz');
});

task('a driver is added and assigned, and a setting changed', async (user) => {
  await user.open('admin/drivers');
  await user.press('Add a driver');
  await user.fill({ name: 'relief' });
  await user.press('Save');
  await user.press('Assign', user.row('relief'));
  await user.fill({ vehicle: 'van-1', from: '2020-01-01T08:00' });
  await user.press('Assign');
  await user.sees('van-1', user.row('relief'));
  await user.press('Vehicles', user.row('relief'));
  await user.press('End now');
  await user.row('relief').getByText('van-1').waitFor({ state: 'detached' });
  user.expectedErrors = /409/;
  await user.press('Add a driver');
  await user.fill({ name: 'relief' });
  await user.press('Save');
  await user.sees('is called "relief" already');
  await user.press('Cancel');
  await user.press('Settings');
  await user.press('Change', user.row('fuel_price'));
  await user.fill({ value: '1.75' });
  await user.press('Save');
  await user.sees('All: 1.75');
  await user.press('Changes');
  await user.sees('admin', user.row('Assign drivers'));
});

task('a sink and a notification are added, and deliver', async (user) => {
  const url = await user.ask<string>('start a webhook');
  await user.open('admin/notifications');
  await user.press('Add a rule');
  await user.fill({ name: 'chat', url, types: 'possible_crash' });
  await user.press('Save');
  await user.press('Test', user.row('chat'));
  await user.sees('The test message was accepted');
  await user.press('Sinks');
  await user.press('Add a sink');
  await user.fill({ name: 'hook', url, signals: 'speed', secret: 'ab'.repeat(32) });
  await user.press('Save');
  await user.sees(/^[1-9]\d*$/, user.row('hook'));
  await user.row('hook').getByRole('switch').uncheck();
  await user.sees('Paused', user.row('hook'));
  await user.press('Remove');
  await user.press('Remove');
  await user.sees('No sinks yet');
});
