import { setImmediate, setTimeout } from 'node:timers/promises';
import { UserError } from '../base/errors';
import { memoized } from '../base/memoized';
import type { JournalFollower } from '../capture/journal/follow';
import type { ProcessView } from '../model/process-view';
import { Events } from './events';
import type { TraceEvent } from './types';

export interface Subscription {
  readonly operations: ReadonlySet<string>;
  readonly callback: (event: TraceEvent) => unknown;
}

const POLL_MS = 10;
/** The host's own timers and sockets get a turn at least this often. */
const TURN_MS = 10;

/** Hands a growing capture's events to their callbacks, one at a time. The collector never waits for this. */
export class Delivery {
  failures = 0;
  firstFailure: unknown;
  /** The events of the record that was read last. */
  private readonly due: TraceEvent[] = [];
  private readonly eventsOf = memoized(
    (process: ProcessView) => new Events(process, new Set(this.subscriptions.keys()), this.due),
  );

  /** `subscriptions` are by the name of their kind. */
  constructor(
    private readonly follower: JournalFollower,
    private readonly subscriptions: ReadonlyMap<string, Subscription>,
  ) {}

  /** Resolves after the last event of a capture that `isWhole`. */
  async follow(isWhole: () => boolean): Promise<void> {
    for (; !isWhole(); await setTimeout(POLL_MS)) {
      await this.deliver(false).catch((error) => {
        // On a full disk the collector takes back half a block. The next look sees that.
        if (!(error instanceof UserError)) throw error;
      });
    }
    await this.deliver(true);
  }

  private async deliver(isWhole: boolean): Promise<void> {
    const { due } = this;
    let turnEnds = performance.now() + TURN_MS;
    for (const followed of this.follower.advance(isWhole)) {
      this.eventsOf(followed.process).add(followed);
      for (let event = due.shift(); event; event = due.shift()) {
        const subscription = this.subscriptions.get(event.kind);
        if (!subscription?.operations.has(event.operation)) continue;
        const { callback } = subscription;
        try {
          const outcome = callback(event);
          if (typeof outcome === 'object') await outcome;
        } catch (error) {
          if (this.failures++ === 0) this.firstFailure = error;
        }
      }
      if (performance.now() < turnEnds) continue;
      await setImmediate();
      turnEnds = performance.now() + TURN_MS;
    }
  }
}
