import { type Child, h } from '../core/dom';
import { redraw } from '../core/page';
import { type Entries, button, form } from './controls';

/** Opens a modal dialog, which Escape closes. */
export function dialog(title: string, content: (close: () => void) => Child): void {
  const element = h('dialog', { 'aria-label': title, onclose: () => element.remove() });
  const close = () => element.close();
  element.append(h('h2', title), h('div.stack', content(close)));
  document.body.append(element);
  element.showModal();
}

/** Once `submit` has succeeded, the dialog closes and the view is drawn anew. */
export function formDialog(
  title: string, fields: Child, submitLabel: string, submit: (entries: Entries) => unknown,
): void {
  dialog(title, (close) => form(fields, submitLabel, async (entries) => {
    await submit(entries);
    close();
    redraw();
  }, button('Cancel', close)));
}

/** A button for what cannot be undone: it asks first. */
export function dangerButton(
  label: string, question: string, consequence: string, action: () => unknown,
): HTMLElement {
  return button(label, () => formDialog(question, h('p', consequence), label, action),
    { kind: 'danger' });
}
