// The list of continuous queries.

import { get } from '../../core/api';
import { h } from '../../core/dom';
import { dateTime } from '../../core/format';
import { type View, link, navigate } from '../../core/page';
import { mayForFleet } from '../../core/session';
import { button } from '../../ui/controls';
import { card, empty, heading } from '../../ui/layout';
import { load } from '../../ui/load';
import { table } from '../../ui/table';
import { queryEditor } from './edit';
import { type StoredQuery, liveSwitch } from './model';

export const queries: View = (page) => {
  if (page.parts[1] || page.text('new')) return queryEditor(page, page.parts[1]);
  return [
    heading('Queries', {
      detail: 'Conditions that are watched for as data comes, on the vehicle or on the server.',
      actions: button(mayForFleet('write') ? 'New query' : 'Try a query',
        () => navigate(link(['queries'], { new: 1 })), { kind: 'primary', icon: 'plus' }),
    }),
    card(null, load(page, () => get<{ queries: StoredQuery[] }>(page, '/queries'), (found) =>
      table(found.queries, [
        { title: 'Query', cell: ({ name }) => h('a', { href: link(['queries', name]) }, name) },
        { title: 'Condition', kind: 'prose', cell: (query) => h('code', query.expression) },
        {
          title: 'For', minor: true, kind: 'prose',
          cell: (query) => [...query.groups, ...query.vehicles].join(', ') || 'All vehicles',
        },
        { title: 'Changed', minor: true, cell: (query) => dateTime(query.changed) },
        { title: 'Live', kind: 'actions', cell: liveSwitch },
      ], empty('No queries yet', 'Each match of a query becomes an event.')))),
  ];
};
