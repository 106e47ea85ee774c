// Every view has a link: #/PART/PART?PARAMETERS. A view is drawn anew whenever that changes.

import { type Query, queryText } from './api';
import type { Child } from './dom';
import { Scope } from './scope';

export type View = (page: Page) => Child;

export function link(parts: string[], query: Query = {}): string {
  return `#/${parts.map(encodeURIComponent).join('/')}${queryText(query)}`;
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export class Page extends Scope {
  readonly parts: string[];
  private readonly query: Query = {};

  constructor(parent: Scope, private hash: string) {
    super(parent);
    const [route = '', ...rest] = hash.replace(/^#\/?/, '').split('?');
    this.parts = route.split('/').filter(Boolean).map(decode);
    const parameters = new URLSearchParams(rest.join('?'));
    for (const name of parameters.keys()) this.query[name] = parameters.getAll(name);
  }

  all(name: string): string[] {
    return [this.query[name] ?? []].flat().map(String);
  }

  text(name: string, fallback = ''): string {
    return this.all(name)[0] || fallback;
  }

  number(name: string): number | undefined {
    const value = parseFloat(this.text(name));
    return Number.isFinite(value) ? value : undefined;
  }

  /** This view's link with other parameters. Null removes one. */
  with(changes: Query): string {
    return link(this.parts, { ...this.query, ...changes });
  }

  go(changes: Query): void {
    location.hash = this.with(changes);
  }

  /** Changes the link, without drawing anew or adding to the browser's history. */
  remember(changes: Query): void {
    Object.assign(this.query, changes);
    // A link that was just followed is in the address bar before this view has ended.
    if (this.signal.aborted || location.hash !== this.hash) return;
    history.replaceState(null, '', this.with({}));
    this.hash = location.hash;
  }
}

export function redraw(): void {
  window.dispatchEvent(new Event('hashchange'));
}

/** Draws anew also where the link is the same. */
export function navigate(href: string): void {
  history.pushState(null, '', href);
  redraw();
}
