// Builds elements. Strings become text nodes, so names and labels can never become markup.

export type Child = Node | string | number | null | undefined | false | Child[];

type Tag = keyof HTMLElementTagNameMap;
type TagOf<Selector> = Selector extends `${infer Name}.${string}` ? Name : Selector;
type Listeners = { [E in keyof HTMLElementEventMap as `on${E}`]?: unknown };
export type Attributes = Listeners & Record<string, unknown>;

function nodesOf(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child == null || child === false) return [];
  return [child instanceof Node ? child : String(child)];
}

function isAttributes(value: Attributes | Child): value is Attributes {
  return typeof value === 'object' && !!value && !Array.isArray(value) && !(value instanceof Node);
}

/** `h('a.button', { href }, 'Open')`. An attribute that is false or null is left out. */
export function h<Selector extends Tag | `${Tag}.${string}`>(
  selector: Selector, first?: Attributes | Child, ...children: Child[]
): HTMLElementTagNameMap[TagOf<Selector> & Tag] {
  const [tag = '', ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of isAttributes(first) ? Object.entries(first) : []) {
    if (value == null || value === false) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value as EventListener);
    else element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...nodesOf([isAttributes(first) ? null : first, children]));
  return element as HTMLElementTagNameMap[TagOf<Selector> & Tag];
}

const FOCUSABLE = 'a[href], button, input, select, textarea, summary';

/** Replaces what `parent` holds, and keeps the keyboard's place in it. */
export function fill(parent: Element, ...children: Child[]): void {
  const active = document.activeElement;
  const place = parent.contains(active) && active
    ? [...parent.querySelectorAll(FOCUSABLE)].indexOf(active) : -1;
  parent.replaceChildren(...nodesOf(children));
  if (place >= 0) {
    parent.querySelectorAll<HTMLElement>(FOCUSABLE)[place]?.focus({ preventScroll: true });
  }
}

/** A colour of the theme, for drawing on a canvas. */
export function color(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function saveFile(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
