// Drivers' scores, each explained by its events, and the driving styles that were learned.

import { type Query, get } from '../../core/api';
import { type Child, h, saveFile } from '../../core/dom';
import { number, sentence } from '../../core/format';
import { type Page, link } from '../../core/page';
import { seesWholeFleet } from '../../core/session';
import { quantity } from '../../core/units';
import { button } from '../../ui/controls';
import { badge, card, empty, meter } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';

interface Score {
  driver?: string | null;
  vehicle?: string;
  distance_km: number;
  safety: number | null;
  economy: number | null;
  style: string | null;
  factors: { type: string; count: number; safety_cost: number; economy_cost: number }[];
}

interface Style {
  name: string;
  share: number;
  acceleration_mps2: number;
  braking_mps2: number;
  cornering_mps2: number | null;
}

const nameOf = (score: Score) => score.vehicle ?? score.driver ?? '(no driver)';

function scoreColumn(name: 'safety' | 'economy') {
  return {
    title: sentence(name), kind: 'number' as const, order: (score: Score) => score[name] ?? -1,
    cell: ({ [name]: points }: Score) => (points === null ? null : [number(points, 0),
      meter(points / 100, points >= 80 ? 'good' : points >= 60 ? 'warn' : 'bad')]),
  };
}

function reasons({ factors, driver, vehicle }: Score, query: Query): Child {
  const cost = (factor: Score['factors'][0]) => factor.safety_cost + factor.economy_cost;
  return h('div.inline', [...factors].sort((a, b) => cost(b) - cost(a)).slice(0, 3).map((factor) =>
    h('a.plain-link', { href: link(['events'], { ...query, driver, vehicle, type: factor.type }) },
      h('small', `${sentence(factor.type)} ×${number(factor.count)}`))));
}

function csvOf(scores: Score[], by: string): string {
  // The apostrophe keeps a spreadsheet from running a name as a formula.
  const quote = (text: string) => `"${text.replace(/^[=+\-@\t\r]/, '\'$&').replaceAll('"', '""')}"`;
  return [`${by},distance_km,safety,economy,style`, ...scores.map((score) =>
    [quote(nameOf(score)), score.distance_km, score.safety, score.economy, score.style].join()), '']
    .join('\n');
}

function styles(page: Page): Child {
  const force = (title: string, of: (style: Style) => number | null, minor = false) =>
    ({ title, minor, kind: 'number' as const, cell: (s: Style) => quantity(of(s), 'm/s²', 1) });
  return card('Driving styles in the fleet',
    load(page, () => get<{ styles: { groups: Style[] } }>(page, '/learning'), (found) =>
      table(found.styles.groups, [
        { title: 'Style', cell: (style) => sentence(style.name) },
        {
          title: 'Share', kind: 'number',
          cell: ({ share }) => [quantity(100 * share, '%', 0), meter(share)],
        },
        force('Accelerating', (style) => style.acceleration_mps2),
        force('Braking', (style) => style.braking_mps2),
        force('Cornering', (style) => style.cornering_mps2, true),
      ], empty('Not learned yet', 'Styles are learned from some hours of driving.'))));
}

export function scores(page: Page, by: string, query: Query): Child {
  return [
    load(page, () => get<{ scores: Score[] }>(page, '/scores', { ...query, by }), (found) =>
      card(['Scores out of 100',
        button('CSV', () => saveFile('scores.csv', csvOf(found.scores, by)),
        { icon: 'download' })],
      table(found.scores, [
        { title: sentence(by), order: nameOf, cell: nameOf },
        {
          title: 'Distance', kind: 'number', minor: true, order: (score) => score.distance_km,
          cell: (score) => quantity(score.distance_km, 'km', 0),
        },
        scoreColumn('safety'), scoreColumn('economy'),
        { title: 'Style', cell: ({ style }) => style && badge(sentence(style)) },
        { title: 'What cost points', kind: 'prose', minor: true, cell: (s) => reasons(s, query) },
      ], empty('No driving in this period')))),
    seesWholeFleet() && styles(page),
  ];
}
