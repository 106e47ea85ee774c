// Someone at the console, and the list of the tasks that they go through.

import { readFile } from 'node:fs/promises';
import type { Locator, Page } from 'playwright-core';

export const tasks = new Map<string, (user: User) => Promise<void>>();

/** test_console.py makes a test of each call. It starts signed in as an administrator. */
export function task(name: string, steps: (user: User) => Promise<void>): void {
  tasks.set(name, steps);
}

export interface Site {
  url: string;
  token: string;
}

export class User {
  /** The errors that the task expects in the browser's console. Any other fails it. */
  expectedErrors?: RegExp;

  /** `ask` has test_console.py do something outside the browser, and gives its answer. */
  constructor(
    readonly page: Page, readonly site: Site,
    readonly ask: <T>(action: string, ...details: string[]) => Promise<T>,
  ) {}

  async open(link: string): Promise<void> {
    await this.page.goto(`${this.site.url}/#/${link}`);
  }

  async signIn(token: string): Promise<void> {
    await this.page.evaluate(() => document.body.replaceChildren());
    await this.page.goto(`${this.site.url}/#token=${token}`);
    await this.page.locator('.sidebar').waitFor();
  }

  /** Calls the API as an administrator, apart from the browser. */
  async api<T>(method: string, route: string, body?: unknown): Promise<T> {
    const response = await fetch(`${this.site.url}/api/v1${route}`, {
      method, headers: { Authorization: `Bearer ${this.site.token}` }, body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
    return await response.json() as T;
  }

  /** An open dialog, or else the page. */
  private async front(): Promise<Locator> {
    const dialog = this.page.locator('dialog[open]');
    return await dialog.count() ? dialog.last() : this.page.locator('body');
  }

  /** Of several buttons or links with that name, the first. */
  async press(name: string | RegExp, within?: Locator): Promise<void> {
    const place = within ?? await this.front(), options = { name, exact: true };
    await place.getByRole('button', options).or(place.getByRole('link', options)).first().click();
  }

  /** Fills the fields with these names. */
  async fill(values: Record<string, string>): Promise<void> {
    for (const [name, value] of Object.entries(values)) {
      await (await this.front()).locator(`[name="${name}"]`).first().fill(value);
    }
  }

  async choose(label: string, value: string): Promise<void> {
    await (await this.front()).getByRole('combobox', { name: label }).selectOption(value);
  }

  async sees(text: string | RegExp, within = this.page.locator('body')): Promise<void> {
    await within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  row(text: string): Locator {
    return this.page.locator('tbody tr', { hasText: text }).first();
  }

  async upload(name: string, content: string | Buffer): Promise<void> {
    await this.page.locator('input[type=file]')
      .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
  }

  /** Presses a button, and gives the text of the file that comes. */
  async download(name: string): Promise<string> {
    const [file] = await Promise.all([this.page.waitForEvent('download'), this.press(name)]);
    return readFile(await file.path(), 'utf8');
  }
}
