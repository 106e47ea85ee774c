import { path, send } from '../../core/api';
import { fill, h } from '../../core/dom';
import { sentence } from '../../core/format';
import { may } from '../../core/session';
import { button } from '../../ui/controls';
import { badge } from '../../ui/layout';
import type { FleetEvent } from './model';

/** The event's verdict, with the buttons that change it. */
export function verdictControls(event: FleetEvent): HTMLElement {
  const box = h('span.verdicts');
  const give = (verdict: FleetEvent['verdict']) => async () => {
    await send('POST', path`/vehicles/${event.vehicle}/events/${event.id}/verdict`, { verdict });
    event.verdict = verdict;
    draw();
  };
  function draw(): void {
    const { verdict = 'none' } = event;
    fill(box, verdict === 'none'
      ? may('write') && [button('Confirm', give('confirmed')), button('Dismiss', give('dismissed'))]
      : [badge(sentence(verdict), verdict === 'confirmed' ? 'good' : 'plain'),
        may('write') && button('Undo', give('none'))]);
  }
  draw();
  return box;
}
