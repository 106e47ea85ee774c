// The pieces that every view is laid out with.

import { type Child, h } from '../core/dom';
import { NOTHING, capitalised, sentence } from '../core/format';
import { type IconName, icon } from './icons';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

interface Heading {
  detail?: Child;
  actions?: Child;
  back?: [label: string, href: string];
}

export function heading(title: string, { detail, actions, back }: Heading = {}): HTMLElement {
  document.title = `${title} · Caravan`;
  return h('header.heading',
    h('div',
      back && h('a.back', { href: back[1] }, icon('back'), back[0]),
      h('h1', title),
      detail ? h('div.detail', detail) : null),
    h('div.actions', actions));
}

export function card(title: string | [string, Child] | null, ...body: Child[]): HTMLElement {
  const [text, actions] = Array.isArray(title) ? title : [title];
  return h('section.card', text && h('header', h('h2', text), h('div.actions', actions)), body);
}

export type Choice = [label: string, href: string, isCurrent: boolean];

function choices(kind: 'tabs' | 'segments', label: string, items: Choice[]): HTMLElement {
  return h(`nav.${kind}`, { 'aria-label': label }, items.map(([text, href, isCurrent]) =>
    h('a', { href, 'aria-current': isCurrent && 'true' }, text)));
}

export function tabs(label: string, items: Choice[]): HTMLElement {
  const bar = choices('tabs', label, items);
  requestAnimationFrame(() =>
    bar.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' }));
  return bar;
}

export function segments(label: string, items: Choice[]): HTMLElement {
  return choices('segments', label, items);
}

export function badge(text: string, tone: Tone = 'plain'): HTMLElement {
  return h(`span.badge.${tone}`, text);
}

export function statusMark(status: string): HTMLElement {
  return h('span.status', h(`i.dot.${status}`), sentence(status));
}

export function facts(rows: ([string, Child] | false)[]): HTMLElement {
  return h('dl.facts', rows.map((row) =>
    row && h('div', h('dt', row[0]), h('dd', row[1] === '' ? NOTHING : row[1] ?? NOTHING))));
}

export function figures(items: ([label: string, value: Child, note?: Child] | false)[]): Child {
  return h('dl.figures', items.map((item) => item &&
    h('div', h('dt', item[0]), h('dd', item[1]), item[2] ? h('dd.note', item[2]) : null)));
}

export function empty(title: string, ...advice: Child[]): HTMLElement {
  return h('div.empty', h('strong', title), advice.length > 0 && h('p', advice));
}

export function notice(tone: Tone, ...text: Child[]): HTMLElement {
  return h(`div.notice.${tone}`, { role: tone === 'bad' && 'alert' }, text);
}

export function problemNotice(problem: unknown): HTMLElement {
  const text = problem instanceof Error ? problem.message : String(problem);
  return notice('bad', capitalised(text));
}

/** A bar that is filled to `share`, from 0 to 1. */
export function meter(share: number, tone: Tone = 'info'): HTMLElement {
  const bar = h('i');
  bar.style.width = `${100 * Math.max(0, Math.min(1, share))}%`;
  return h(`span.meter.${tone}`, { 'aria-hidden': 'true' }, bar);
}

export function legend(items: [mark: string, label: string][]): HTMLElement {
  return h('div.legend', items.map(([mark, label]) => h('span', h(`i.key.${mark}`), label)));
}

/** With `file`, it downloads under that name. */
export function linkButton(
  label: string, href: string, name?: IconName, more: { file?: string; isBare?: boolean } = {},
): Child {
  return more.isBare
    ? h('a.button.icon-only', { href, 'aria-label': label, title: label }, name && icon(name))
    : h('a.button', { href, download: more.file }, name && icon(name), label);
}

export function toast(message: HTMLElement): void {
  const box = document.querySelector('.toasts');
  if (!box || [...box.children].some((shown) => shown.textContent === message.textContent)) return;
  box.append(message);
  setTimeout(() => message.remove(), message.classList.contains('bad') ? 10_000 : 4000);
}
