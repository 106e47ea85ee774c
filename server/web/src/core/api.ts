// Calls the public API. A read that finds the server gone waits, and tries again until it is back.

import { type Scope, sleep } from './scope';

type Value = string | number | boolean | null | undefined;
export type Query = Record<string, Value | Value[]>;

export class ApiError extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

/** Emits `lost`, `reached` and `signed-out`. */
export const connection = new EventTarget();

/** Empty text leaves a parameter out. This sends it, empty. */
export const EMPTY = '\0';

const RETRY_MS = 1500;
const PROXY_FAILURES = [502, 504];

export function queryText(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().filter((value) => value != null && value !== '')
      .map((value) => [name, value === EMPTY ? '' : String(value)]));
  const text = new URLSearchParams(pairs).toString().replace(/%2C/g, ',');
  return text && `?${text}`;
}

/** As a tag, escapes the names in a path: path`/vehicles/${name}`. */
export function path(parts: TemplateStringsArray, ...names: (string | number)[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

export function apiUrl(route: string, query: Query = {}): string {
  return `api/v1${route}${queryText(query)}`;
}

async function exchange(url: string, options: RequestInit): Promise<string> {
  const response = await fetch(url, { ...options, headers: { 'X-Caravan-Console': '1' } })
    .catch(() => null);
  options.signal?.throwIfAborted();
  if (!response || PROXY_FAILURES.includes(response.status)) {
    connection.dispatchEvent(new Event('lost'));
    throw new ApiError(0, 'The server cannot be reached.');
  }
  connection.dispatchEvent(new Event('reached'));
  const text = await response.text().catch(() => null);
  options.signal?.throwIfAborted();
  if (text === null) throw new ApiError(0, 'The answer was cut off.');
  if (response.ok) return text;
  if (response.status === 401) connection.dispatchEvent(new Event('signed-out'));
  const isJson = response.headers.get('Content-Type') === 'application/json';
  throw new ApiError(response.status, isJson
    ? (JSON.parse(text) as { error: string }).error : `The server answered ${response.status}.`);
}

export async function getText(scope: Scope, route: string, query?: Query): Promise<string> {
  for (;;) {
    try {
      return await exchange(apiUrl(route, query), { signal: scope.signal });
    } catch (problem) {
      if (!(problem instanceof ApiError) || problem.status) throw problem;
      await sleep(RETRY_MS);
    }
  }
}

export async function get<T>(scope: Scope, route: string, query?: Query): Promise<T> {
  return JSON.parse(await getText(scope, route, query)) as T;
}

export async function getLines<T>(scope: Scope, route: string, query: Query): Promise<T[]> {
  const text = await getText(scope, route, { ...query, format: 'jsonl' });
  return text.split('\n').filter(Boolean).map((line) => JSON.parse(line) as T);
}

/** Tries once. A file goes as it is; any other body as JSON. */
export async function send<T = unknown>(
  method: string, route: string, body?: unknown, query?: Query,
): Promise<T> {
  return JSON.parse(await exchange(apiUrl(route, query), {
    method, body: body instanceof Blob ? body : JSON.stringify(body),
  })) as T;
}

/** Notices a link that has gone silent, and a token that was revoked, also on a quiet page. */
export function watchConnection(scope: Scope): void {
  void scope.repeat(5000, async () => {
    const signal = AbortSignal.timeout(10_000);
    await exchange(apiUrl('/session'), { signal }).catch(() => {
      if (signal.aborted) connection.dispatchEvent(new Event('lost'));
    });
  });
}
