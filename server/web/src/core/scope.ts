/** The life of a view, or of a part of one. Its end stops its requests, timers and widgets. */
export class Scope {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  constructor(parent?: Scope) {
    if (parent?.signal.aborted) this.end();
    parent?.signal.addEventListener('abort', () => this.end(), { signal: this.signal });
  }

  end(): void {
    this.controller.abort();
  }

  onEnd(cleanUp: () => void): void {
    this.signal.addEventListener('abort', cleanUp);
  }

  /** Gives a function that makes a new scope within this one, and ends the last that it made. */
  succession(): () => Scope {
    let last: Scope | undefined;
    return () => {
      last?.end();
      return (last = new Scope(this));
    };
  }

  /** Calls `action` once the calls have paused for `delayMs`. */
  debounce(delayMs: number, action: () => void): () => void {
    let timer = 0;
    this.onEnd(() => clearTimeout(timer));
    return () => {
      clearTimeout(timer);
      timer = window.setTimeout(action, delayMs);
    };
  }

  /** Runs `step` again and again, with a pause between, and not while the tab is hidden. */
  async repeat(pauseMs: number, step: () => Promise<void>): Promise<void> {
    while (!this.signal.aborted) {
      await step();
      do await sleep(pauseMs);
      while (document.hidden && !this.signal.aborted);
    }
  }
}

export function sleep(durationMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}

export function wasAborted(problem: unknown): boolean {
  return problem instanceof DOMException && problem.name === 'AbortError';
}
