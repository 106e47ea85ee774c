import { type Child, fill, h } from '../core/dom';
import { NOTHING, number } from '../core/format';

export interface Column<Row> {
  title: string;
  cell(row: Row): Child;
  /** `number` and `actions` are set to the right; `prose` may wrap. */
  kind?: 'number' | 'actions' | 'prose';
  /** Left out on a phone. */
  minor?: boolean;
  /** Lets the user sort by it. */
  order?(row: Row): number | string;
}

const ROWS_AT_ONCE = 200;

function classOf<Row>(column: Column<Row>): string {
  return `${column.kind ?? ''} ${column.minor ? 'minor' : ''}`;
}

function rowOf<Row>(columns: Column<Row>[], row: Row): HTMLElement {
  return h('tr', columns.map((column) => {
    const content = column.cell(row);
    return h('td', { class: classOf(column) },
      content == null || content === '' ? h('span.quiet', NOTHING) : content);
  }));
}

/** Shows `whenEmpty` in place of a table without rows. */
export function table<Row>(
  rows: Row[], wanted: (Column<Row> | false)[], whenEmpty?: Child,
): Child {
  if (!rows.length && whenEmpty) return whenEmpty;
  const columns = wanted.filter((column) => !!column);
  const box = h('div.scroller');
  let sorted: Column<Row> | undefined, direction = 1, limit = ROWS_AT_ONCE;

  function sortBy(column: Column<Row>): void {
    direction = sorted === column ? -direction : column.kind === 'number' ? -1 : 1;
    sorted = column;
    rows = [...rows].sort((first, second) => {
      const [a, b] = [column.order?.(first), column.order?.(second)];
      return direction * (typeof a === 'number' && typeof b === 'number'
        ? a - b : String(a).localeCompare(String(b), undefined, { numeric: true }));
    });
    draw();
  }

  function draw(): void {
    const titles = columns.map((column) => h('th', {
      class: classOf(column),
      'aria-sort': sorted === column && (direction > 0 ? 'ascending' : 'descending'),
    }, column.order ? h('button', { onclick: () => sortBy(column) }, column.title) : column.title));
    fill(box,
      h('table', h('thead', h('tr', titles)),
        h('tbody', rows.slice(0, limit).map((row) => rowOf(columns, row)))),
      rows.length > limit && h('button.button.more', {
        onclick: () => {
          limit += 5 * ROWS_AT_ONCE;
          draw();
        },
      }, `Show more (${number(rows.length - limit)} left)`));
  }

  draw();
  return box;
}
