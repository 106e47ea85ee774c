import { type Query, apiUrl } from '../../core/api';
import type { Scope } from '../../core/scope';
import type { FleetEvent } from './model';

export type StreamedEvent = FleetEvent & { retracted: boolean };

/**
 * Follows the live stream's events, and resumes where it was after a lost connection. A hidden tab
 * lets go of the stream, since a browser has only six connections for all tabs.
 */
export function followEvents(
  scope: Scope, route: string, query: Query, take: (event: StreamedEvent) => void,
): void {
  let source: EventSource | undefined, cursor = '';
  function keepOpen(): void {
    if (document.hidden || scope.signal.aborted) {
      source?.close();
    } else if (!source || source.readyState === EventSource.CLOSED) {
      source = new EventSource(apiUrl(route, { cursor, ...query }));
      source.onmessage = (message: MessageEvent<string>) => {
        cursor = message.lastEventId;
        const item = JSON.parse(message.data) as StreamedEvent & { kind: string };
        if (item.kind === 'event') take(item);
      };
    }
  }
  const timer = setInterval(keepOpen, 2000);
  scope.onEnd(() => {
    clearInterval(timer);
    source?.close();
  });
  keepOpen();
}
