import { signalName } from '../model/outcome/endings';
import { Delivery, type Subscription } from './delivery';
import { CallbackError, TracingError, typedError } from './errors';
import { getKind, getOperation } from './kinds';
import { LiveCapture } from './live-capture';
import { selectionFor } from './sources';
import { TracedProgram } from './spawn';
import type { RunOptions, RunResult, TraceEvent } from './types';

/** One run of a program, whose events go to callbacks while it runs. */
export class TracedRun {
  private readonly subscriptions = new Map<string, Subscription>();
  private hasStarted = false;
  private program?: TracedProgram;

  /** `command` is the program and its arguments. No shell sees them. */
  constructor(
    private readonly command: readonly string[],
    private readonly options: RunOptions = {},
  ) {}

  /** Subscribes to some `operations` of a kind, or to all. If `callback` returns a promise, it is awaited. */
  subscribe(
    kind: string | number,
    callback: (event: TraceEvent) => unknown,
    operations?: readonly (string | number)[],
  ): this {
    if (this.hasStarted)
      throw new TracingError('ALREADY_STARTED', 'the run has started. Subscribe before start().');
    if (typeof callback !== 'function' || !Array.isArray(operations ?? []))
      throw new TypeError('subscribe takes a kind, a function and, optionally, an array of operations.');
    const { name, operations: all } = getKind(kind);
    if (this.subscriptions.has(name)) {
      const message = `${name} has a subscriber already. Name all its operations in one subscription.`;
      throw new TracingError('ALREADY_SUBSCRIBED', message);
    }
    const chosen = operations?.map((operation) => getOperation(name, operation)) ?? all;
    this.subscriptions.set(name, { operations: new Set(chosen.map(({ name }) => name)), callback });
    return this;
  }

  /** Starts the program. Resolves when it has ended and every event is delivered. */
  async start(): Promise<RunResult> {
    if (this.hasStarted)
      throw new TracingError('ALREADY_STARTED', 'the run has started. Make a new TracedRun for another.');
    this.hasStarted = true;
    try {
      return await this.run();
    } catch (error) {
      throw typedError('CANNOT_RUN', error);
    }
  }

  /** Signals the program, if it is running. Its events are still delivered. */
  kill(signal: `SIG${string}` | number = 'SIGTERM'): void {
    this.program?.kill(signal);
  }

  private async run(): Promise<RunResult> {
    const { command, options, subscriptions } = this;
    if (!Array.isArray(command) || !command[0])
      throw new TracingError('CANNOT_RUN', "the command must be an array of words, such as ['./app', '-n'].");
    const wanted = new Map([...subscriptions].map(([kind, { operations }]) => [kind, operations]));
    const capture = new LiveCapture(command, { ...selectionFor(wanted), callStacks: options.callStacks });
    try {
      const program = new TracedProgram(command, options, capture.environment);
      this.program = program;
      const delivery = new Delivery(capture.follower, subscriptions);
      const finished = program.ended.then(
        (ending) => capture.finish(program.pid, ending),
        () => capture.finish(),
      );
      // Even if the delivery breaks down, the program keeps its collector to the end.
      await delivery.follow(() => capture.isWhole).finally(() => finished);
      const ending = await program.ended;
      const result = {
        exitCode: 'status' in ending ? ending.status : null,
        signal: 'signal' in ending ? signalName(ending.signal) : null,
        verdict: capture.verdict(),
      };
      if (delivery.failures > 0) throw new CallbackError(delivery.failures, delivery.firstFailure, result);
      return result;
    } finally {
      capture.close();
    }
  }
}
