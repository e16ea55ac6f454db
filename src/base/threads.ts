// Does numbered tasks on several threads, for a caller that is synchronous and takes the results in order.
import { createRequire } from 'node:module';
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
  workerData,
} from 'node:worker_threads';

/** Loaded on demand, since that takes milliseconds and a small trace needs no helper threads. */
const v8 = (): typeof import('node:v8') => createRequire('/')('node:v8');

/** The threads beside the caller's. Their script calls `takeTasks`, which gets a copy of `data`. */
export interface Helpers {
  readonly count: number;
  readonly script: string;
  readonly data: unknown;
  /** What a helper needs for one task alone. */
  orderOf(task: number): unknown;
}

/** The counters that the threads share. */
enum Cell {
  /** The first task that no thread has taken. */
  Next,
  /** No task from this one on may begin yet. That bounds the results that wait for their turn. */
  Limit,
  Posted,
}

interface Briefing {
  readonly data: unknown;
  /** By task, serialized in memory that the threads share. */
  readonly orders: readonly Uint8Array[];
  readonly cells: Int32Array;
  readonly port: MessagePort;
}

/** A task that failed has no result. */
interface Outcome<Result> {
  readonly task: number;
  readonly result?: Result;
}

/**
 * A synchronous caller cannot see a thread die. So it waits this long for a result, and twice the time of
 * its own longest task. Then it does the task itself.
 */
const PATIENCE_MS = 1000;
const YOUNG_HEAP_MIB = 8;

/** The caller's thread works too. It repeats a task that failed on a helper, so any error is thrown as without helpers. */
export function* resultsOf<Result extends object>(
  tasks: number,
  run: (task: number) => Result,
  { count, script, data, orderOf }: Helpers,
): Generator<Result> {
  const cells = new Int32Array(new SharedArrayBuffer(4 * (Cell.Posted + 1)));
  const orders = count > 0 ? Array.from({ length: tasks }, (_, task) => shared(orderOf(task))) : [];
  const channels = Array.from({ length: count }, () => new MessageChannel());
  const workers = channels.map(({ port2: port }) =>
    new Worker(script, {
      workerData: { data, orders, cells, port } satisfies Briefing,
      transferList: [port],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MIB },
      // Gives the worker its own streams, so that Node does not touch our stdout and stderr.
      ...{ stdout: true, stderr: true },
    }).on('error', () => {}),
  );
  const waiting = new Map<number, Result | undefined>();
  let longestMs = 0;

  function timedRun(task: number): Result {
    const startMs = Date.now();
    const result = run(task);
    longestMs = Math.max(longestMs, Date.now() - startMs);
    return result;
  }

  function resultOf(task: number): Result | undefined {
    const limit = Math.min(tasks, task + 2 * (count + 1));
    Atomics.store(cells, Cell.Limit, limit);
    Atomics.notify(cells, Cell.Limit);
    for (;;) {
      const posted = Atomics.load(cells, Cell.Posted);
      for (const { port1 } of channels)
        for (const it of messagesAt<Outcome<Result>>(port1))
          if (it.task >= task) waiting.set(it.task, it.result);
      if (waiting.has(task)) return waiting.get(task);
      const next = Atomics.load(cells, Cell.Next);
      if (next >= limit) {
        if (Atomics.wait(cells, Cell.Posted, posted, PATIENCE_MS + 2 * longestMs) === 'timed-out')
          return undefined;
      } else if (Atomics.compareExchange(cells, Cell.Next, next, next + 1) === next)
        waiting.set(next, timedRun(next));
    }
  }

  try {
    for (let task = 0; task < tasks; task++) {
      yield resultOf(task) ?? timedRun(task);
      waiting.delete(task);
    }
  } finally {
    for (const worker of workers) void worker.terminate();
    for (const { port1 } of channels) port1.close();
  }
}

function shared(value: unknown): Uint8Array {
  const bytes = v8().serialize(value);
  const copy = new Uint8Array(new SharedArrayBuffer(bytes.length));
  copy.set(bytes);
  return copy;
}

function* messagesAt<Message>(port: MessagePort): Generator<Message> {
  for (let it = receiveMessageOnPort(port); it; it = receiveMessageOnPort(port)) yield it.message;
}

/** In a helper: takes the next task whenever it is free, until none is left. */
export function takeTasks<Data, Order>(run: (data: Data, order: Order) => object): void {
  const { data, orders, cells, port } = workerData as Briefing;
  const tasks = orders.length;
  for (let task = Atomics.add(cells, Cell.Next, 1); task < tasks; task = Atomics.add(cells, Cell.Next, 1)) {
    for (let limit = 0; limit <= task; limit = Atomics.load(cells, Cell.Limit))
      Atomics.wait(cells, Cell.Limit, limit);
    try {
      port.postMessage({ task, result: run(data as Data, v8().deserialize(Buffer.from(orders[task]))) });
    } catch {
      port.postMessage({ task });
    }
    Atomics.add(cells, Cell.Posted, 1);
    Atomics.notify(cells, Cell.Posted);
    // Left alone, V8 lets 64 MiB of dead buffers pile up. A full collection here would also drop the compiled code.
    globalThis.gc?.({ type: 'minor' });
  }
}
