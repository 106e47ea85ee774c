// Buttons and the fields of forms.

import { type Attributes, type Child, fill, h } from '../core/dom';
import { wasAborted } from '../core/scope';
import { type IconName, icon } from './icons';
import { notice, problemNotice, toast } from './layout';

interface Look {
  icon?: IconName;
  kind?: 'primary' | 'danger' | 'small' | 'icon-only';
}

/** Runs an action that the user began, and shows its error if it has one. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (problem) {
    if (!wasAborted(problem)) toast(problemNotice(problem));
  }
}

export function button(label: string, action: () => unknown, look: Look = {}): HTMLButtonElement {
  const isBare = look.kind === 'icon-only';
  const element = h(`button.button.${look.kind ?? ''}`, {
    type: 'button', 'aria-label': isBare && label, title: isBare && label,
    onclick: async () => {
      if (element.ariaBusy) return;
      element.ariaBusy = 'true';
      await attempt(action);
      element.ariaBusy = null;
    },
  }, look.icon && icon(look.icon), !isBare && label);
  return element;
}

export function fileButton(label: string, accept: string, take: (file: File) => unknown): Child {
  const chooser = h('input', {
    type: 'file', accept, hidden: true,
    onchange: async () => {
      const file = chooser.files?.[0];
      if (file) await attempt(() => take(file));
      chooser.value = '';
    },
  });
  return [button(label, () => chooser.click(), { icon: 'upload' }), chooser];
}

export function copyButton(text: string): Child {
  // Browsers offer the clipboard only to pages on HTTPS or loopback.
  return window.isSecureContext && button('Copy', async () => {
    await navigator.clipboard.writeText(text);
    toast(notice('good', 'Copied.'));
  });
}

export function field(label: string, control: HTMLElement, hint?: Child): HTMLElement {
  return h('div.field', h('label', h('span', label), control), hint ? h('small', hint) : null);
}

export function input(name: string, value?: unknown, more: Attributes = {}): HTMLInputElement {
  return h('input', { name, value, autocomplete: 'off', spellcheck: 'false', ...more });
}

export function numberInput(name: string, value?: number, more: Attributes = {}): HTMLInputElement {
  return input(name, value, { type: 'number', step: 'any', min: 0, ...more });
}

export type Options = [value: string, label: string][];

export function select(
  name: string, options: Options, value?: string, more: Attributes = {},
): HTMLSelectElement {
  return h('select', { name, ...more }, options.map(([each, label]) =>
    h('option', { value: each, selected: each === value }, label)));
}

/** A list that stands without a visible label, and acts at once. */
export function picker(
  label: string, options: Options, value: string, pick: (value: string) => void,
): HTMLSelectElement {
  const element = select(label, options, value, {
    'aria-label': label, onchange: () => pick(element.value),
  });
  return element;
}

export function checkbox(name: string, label: Child, checked = false): HTMLElement {
  return h('label.check', h('input', { type: 'checkbox', name, checked }), h('span', label));
}

/** A switch that goes back if `change` fails. */
export function toggle(
  label: string, checked: boolean, change: (checked: boolean) => Promise<unknown>,
): HTMLElement {
  const element = h('input.switch', {
    type: 'checkbox', role: 'switch', 'aria-label': label, checked,
    onchange: () => attempt(() => change(element.checked).catch((problem: unknown) => {
      element.checked = !element.checked;
      throw problem;
    })),
  });
  return element;
}

/** What a form's fields hold, by name. */
export class Entries {
  constructor(private readonly source: HTMLFormElement) {}

  text(name: string): string {
    return String(new FormData(this.source).get(name) ?? '').trim();
  }

  number(name: string): number | undefined {
    return this.text(name) ? Number(this.text(name)) : undefined;
  }

  /** Of names with commas between. */
  list(name: string): string[] {
    return this.text(name).split(/[,;\n]/).map((item) => item.trim()).filter(Boolean);
  }

  isOn(name: string): boolean {
    return !!this.text(name);
  }
}

/** A form that shows the error of `submit` above its buttons. */
export function form(
  fields: Child, submitLabel: string | false, submit: (entries: Entries) => unknown,
  otherButtons?: Child,
): HTMLFormElement {
  const problems = h('div.problems');
  const element = h('form.form', {
    onsubmit: async (event: Event) => {
      event.preventDefault();
      if (element.ariaBusy) return;
      element.ariaBusy = 'true';
      fill(problems);
      try {
        await submit(new Entries(element));
      } catch (problem) {
        if (!wasAborted(problem)) fill(problems, problemNotice(problem));
      }
      element.ariaBusy = null;
    },
  }, fields, problems,
  h('div.actions', submitLabel && h('button.button.primary', submitLabel), otherButtons));
  return element;
}
