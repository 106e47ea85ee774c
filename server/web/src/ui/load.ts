import { type Child, fill, h } from '../core/dom';
import { type Scope, wasAborted } from '../core/scope';
import { problemNotice } from './layout';

/**
 * An element that waits for `read`, and then holds what `draw` makes of it, or the error.
 * With `everyMs` it reads again and again, and draws anew when the answer has changed.
 */
export function load<T>(
  scope: Scope, read: () => Promise<T>, draw: (data: T, scope: Scope) => Child, everyMs?: number,
): HTMLElement {
  const box = h('div.loaded', h('div.loading', { role: 'status', 'aria-label': 'Loading' }));
  const nextScope = scope.succession();
  let shown: string | undefined;

  async function refresh(): Promise<void> {
    try {
      const data = await read();
      // The minute is part of it, so that "2 min ago" moves on.
      const key = everyMs ? JSON.stringify([data, new Date().getMinutes()]) : '';
      if (key === shown || scope.signal.aborted) return;
      const scrolled = box.querySelector('.scroller')?.scrollLeft;
      fill(box, draw(data, nextScope()));
      if (scrolled) box.querySelector('.scroller')?.scrollTo({ left: scrolled });
      shown = key;
    } catch (problem) {
      if (wasAborted(problem)) return;
      shown = undefined;
      fill(box, problemNotice(problem));
      if (problem instanceof TypeError) reportError(problem);
    }
  }

  void (everyMs ? scope.repeat(everyMs, refresh) : refresh());
  return box;
}
