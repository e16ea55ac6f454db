import { setImmediate, setTimeout } from 'node:timers/promises';
import { UserError } from '../base/errors';
import { memoized } from '../base/memoized';
import type { JournalFollower } from '../capture/journal/follow';
import type { Followed } from '../capture/journal/followed-process';
import type { ProcessView } from '../model/process-view';
import { Events } from './events';
import type { TraceEvent } from './types';

export interface Subscription {
  readonly operations: ReadonlySet<string>;
  readonly callback: (event: TraceEvent) => unknown;
}

const POLL_MS = 10;
/** The event loop of the calling program gets a turn at least this often. */
const TURN_MS = 10;

/** Hands a growing capture's events to their callbacks, one at a time. The collector never waits for this. */
export class Delivery {
  failures = 0;
  firstFailure: unknown;
  private turnBegan = 0;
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
    this.turnBegan = Date.now();
    for (const followed of this.follower.advance(isWhole)) {
      const events = this.eventsOf(followed.process);
      for (let pause = this.callBack(followed, events); pause; pause = this.callBack(followed, events))
        await pause;
    }
  }

  /** Goes on until the records end, or else returns what must be awaited first. It is quicker than an async loop. */
  private callBack(followed: Followed, events: Events): Promise<unknown> | undefined {
    const { due } = this;
    for (;;) {
      for (let event = due.shift(); event; event = due.shift()) {
        const subscription = this.subscriptions.get(event.kind);
        if (!subscription?.operations.has(event.operation)) continue;
        const { callback } = subscription;
        try {
          const outcome = callback(event);
          if (typeof outcome === 'object') return Promise.resolve(outcome).catch(this.fail);
        } catch (error) {
          this.fail(error);
        }
      }
      // This clock is the cheapest to read, but it can be set back.
      if (Math.abs(Date.now() - this.turnBegan) >= TURN_MS) return this.yieldTurn();
      const happening = followed.next();
      if (!happening) return undefined;
      events.add(happening, followed.thread);
    }
  }

  private async yieldTurn(): Promise<void> {
    await setImmediate();
    this.turnBegan = Date.now();
  }

  private readonly fail = (error: unknown): void => {
    if (this.failures++ === 0) this.firstFailure = error;
  };
}
