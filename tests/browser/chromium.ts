// Starts the system's Chromium, for the tests and the benchmark.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

export function launchChromium(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? '').split(delimiter)
    .map((folder) => join(folder, 'chromium')).find(existsSync);
  if (!executablePath) throw new Error('chromium is not on PATH; `make web-tools` installs it');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
