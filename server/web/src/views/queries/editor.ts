// A text box for an expression, with completion, and the server's error marked in its place.

import { get } from '../../core/api';
import { fill, h } from '../../core/dom';
import type { Scope } from '../../core/scope';
import { attempt } from '../../ui/controls';

export type Word = [text: string, hint: string];

const LANGUAGE: Word[] = [
  ...['avg', 'min', 'max', 'count', 'delta', 'rate']
    .map((name): Word => [`${name}(`, 'value, 10s']),
  ['abs(', 'value'], ['sqrt(', 'value'], ['distance(', 'lat, lon'], ['inside(', '"fence"'],
];
const KEYWORDS = /^(and|or|not|for|tumbling)$/i;
/** A name, or a quoted argument that is still open. */
const WORD_AT_END = /(?<![\w.])[A-Za-z_][\w.]*$|(?<=\(\s*)"[^"]*$/;
/** Quoted text, or a name that no bracket follows. */
const NAMES = /"[^"]*"|`([^`]*)`|(?<![\w.])([A-Za-z_][\w.]*)(?![\w.]|\s*\()/g;
const MOST_OFFERED = 8;

interface Check {
  error: string | null;
  column: number | null;
}

function completions(words: Word[], typed: string): Word[] {
  const wanted = typed.toLowerCase();
  if (!wanted || KEYWORDS.test(wanted) || words.some(([text]) => text === typed)) return [];
  const place = ([text]: Word) => text.toLowerCase().indexOf(wanted);
  return [...words, ...LANGUAGE].filter((word) => place(word) >= 0)
    .sort((a, b) => place(a) - place(b) || a[0].length - b[0].length).slice(0, MOST_OFFERED);
}

/** The first signal that none of the vehicles behind `words` has sent. */
function unseenSignal(words: Word[], expression: string): string | undefined {
  const known = new Set(words.map(([text]) => text.toLowerCase()));
  return [...expression.matchAll(NAMES)].map((match) => match[1] ?? match[2])
    .find((name) => name && known.size && !KEYWORDS.test(name) && !known.has(name.toLowerCase()));
}

function addCompletion(box: HTMLTextAreaElement, words: () => Word[]): HTMLElement {
  const menu = h('ul', { id: 'completions', role: 'listbox', hidden: true });
  let offered: Word[] = [], chosen = 0;
  const typed = () => WORD_AT_END.exec(box.value.slice(0, box.selectionStart))?.[0];

  function offer(list: Word[], index = 0): void {
    [offered, chosen] = [list, (index + list.length) % (list.length || 1)];
    menu.hidden = !list.length;
    box.setAttribute('aria-activedescendant', list.length ? `completion-${chosen}` : '');
    fill(menu, list.map((word, i) => h('li', {
      id: `completion-${i}`, role: 'option', 'aria-selected': String(i === chosen),
      onmousedown: (event: Event) => {
        event.preventDefault();
        accept(word);
      },
    }, h('code', word[0]), h('small', word[1]))));
  }
  function accept([text]: Word): void {
    box.setRangeText(text, box.selectionStart - (typed()?.length ?? 0), box.selectionStart, 'end');
    box.dispatchEvent(new Event('input'));
  }
  box.addEventListener('input', () => offer(completions(words(), typed() ?? '')));
  box.addEventListener('blur', () => offer([]));
  box.addEventListener('keydown', (event) => {
    const word = offered[chosen];
    if (!word) return;
    if (event.key === 'Enter' || event.key === 'Tab') accept(word);
    else if (event.key === 'ArrowDown') offer(offered, chosen + 1);
    else if (event.key === 'ArrowUp') offer(offered, chosen - 1);
    else if (event.key === 'Escape') offer([]);
    else return;
    event.preventDefault();
  });
  return menu;
}

export function expressionEditor(scope: Scope, value: string, words: () => Word[]) {
  const box = h('textarea', {
    name: 'expression', required: true, spellcheck: 'false', autocapitalize: 'off',
    'aria-label': 'Condition', 'aria-controls': 'completions', 'aria-autocomplete': 'list',
    placeholder: 'avg(speed, 10s) > 120 and not inside("test track")',
  }, value);
  const backdrop = h('pre', { 'aria-hidden': 'true' });
  const verdict = h('div.verdict', { role: 'status' });

  function show({ error, column }: Check): void {
    const letters = [...`${box.value} `];
    const before = letters.slice(0, column ? column - 1 : undefined).join('');
    const rest = letters.join('').slice(before.length);
    const wrong = /^([\w.]+|"[^"]*"|.)/su.exec(rest)?.[0] ?? '';
    fill(backdrop, before, wrong && h('mark', wrong), rest.slice(wrong.length));
    box.ariaInvalid = String(!!error);
  }
  const nextCheck = scope.succession();
  const check = scope.debounce(300, () => void attempt(async () => {
    const text = box.value;
    const found = text.trim() ? await get<Check>(nextCheck(), '/expression', { text }) : null;
    if (text !== box.value) return;
    if (found) show(found);
    const unseen = unseenSignal(words(), text);
    verdict.className = `verdict ${found?.error ? 'bad' : unseen ? 'warn' : 'good'}`;
    fill(verdict, found && (found.error ?? (unseen
      ? `The vehicles checked have no signal “${unseen}”.` : 'The condition is valid.')));
  }));
  const onChange = () => {
    show({ error: null, column: null });
    check();
  };
  box.addEventListener('input', onChange);
  onChange();
  return {
    box,
    element: h('div.field', h('div.editor', backdrop, box, addCompletion(box, words)), verdict),
  };
}
