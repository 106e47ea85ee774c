// Enrolling a vehicle, and handing over its config.

import { path, send } from '../../core/api';
import { type Child, h, saveFile } from '../../core/dom';
import type { Vehicle } from '../../core/fleet';
import { type Entries, button, copyButton, field, input } from '../../ui/controls';
import { dangerButton, dialog, formDialog } from '../../ui/dialog';
import { notice } from '../../ui/layout';

export interface Credentials {
  warning?: string;
  vehicles: { name: string; config?: string }[];
}

export function detailFields(vehicle?: Vehicle): Child {
  return [
    field('Name', input('name', vehicle?.name, { required: true, placeholder: 'van-1' })),
    h('div.fields',
      field('Plate', input('plate', vehicle?.plate)),
      field('Model', input('model', vehicle?.model))),
    field('VIN', input('vin', vehicle?.vin)),
    field('Groups', input('groups', vehicle?.groups.join(', ')), 'With commas between.'),
  ];
}

export function detailsOf(entries: Entries) {
  return {
    name: entries.text('name'), plate: entries.text('plate'), model: entries.text('model'),
    vin: entries.text('vin'), groups: entries.list('groups'),
  };
}

export function showCredentials({ warning, vehicles: [vehicle] }: Credentials): void {
  const config = vehicle?.config;
  if (!config) throw new Error('That vehicle is revoked. Give it a new key on its own page.');
  dialog(`Config for ${vehicle.name}`, (close) => [
    h('p', 'Give this file to the agent on the vehicle. It holds a key, so keep it private.'),
    warning && notice('warn', warning),
    h('pre', config),
    h('div.actions',
      button('Download', () => saveFile(`${vehicle.name}.conf`, config),
        { kind: 'primary', icon: 'download' }),
      copyButton(config), button('Close', close)),
  ]);
}

export function revokeButton(name: string): HTMLElement {
  return dangerButton('Revoke', `Revoke ${name}?`,
    'Its gateway can no longer connect. Its history stays.',
    () => send('DELETE', path`/vehicles/${name}/key`));
}

export function openEnrolment(): void {
  formDialog('Enrol a vehicle', detailFields(), 'Enrol', async (entries) => {
    const vehicles = [detailsOf(entries)];
    showCredentials(await send('POST', '/vehicles', { vehicles }, { new: true }));
  });
}
