// A stretch of a process. Records stay whole, since a clipped one would have a duration that nothing had.
import { NumberSet } from '../../base/number-set';
import { type AnyBatch, type Batch, TABLES, type Table } from '../batch';
import { type Domain, isRange } from '../operation';
import type { Process } from '../trace';
import { keptRows } from './kept-rows';

/** In the process's own time. */
export interface Window {
  /** What begins from here, and before `toNs`, is kept. A range must also have ended by then. */
  readonly fromNs: number;
  readonly toNs: number;
  /** If set, GPU work goes by when it was launched: from `launchedNs` until `toNs`. */
  readonly gpu?: {
    readonly launchedNs: number;
    /** For work that was launched before the trace began: it stays if it ends within these. */
    readonly fromNs: number;
    readonly toNs: number;
  };
}

type Work = Batch<'dispatches'> | Batch<'copies'>;

/** The calls that launched the kept work stay too, however far ahead the host ran. */
export function windowOf(process: Process, { fromNs, toNs, gpu }: Window): Process {
  const launches = new NumberSet();
  const ranges = process.operations.map(isRange);
  const isWithin = (time: number): boolean => time >= fromNs && time < toNs;
  const begins = ({ start }: AnyBatch, row: number): boolean => isWithin(start[row]);
  const keepsWork = gpu ? launchedIn(process, gpu, toNs) : begins;
  const keeps: { [T in Table]: (batch: Batch<T>, row: number) => boolean } = {
    dispatches: keepsWork,
    copies: keepsWork,
    memory: begins,
    calls: ({ operation, start, end, correlation }, row) =>
      ranges[operation[row] | 0]
        ? isWithin(start[row]) && end[row] <= toNs
        : isWithin(start[row]) || (correlation[row] > 0 && launches.has(correlation[row])),
  };

  const perOperation = new Float64Array(process.operations.length);
  const threads = new Set<number>();
  let [startNs, endNs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  function count<T extends Table>(table: T): void {
    const [stays, isWork] = [keeps[table], table === 'dispatches' || table === 'copies'];
    for (const batch of process.read(table)) {
      const { length, operation, thread, start, end, correlation, call } = batch as AnyBatch as Work;
      for (let row = 0; row < length; row++) {
        if (!stays(batch, row)) continue;
        perOperation[operation[row] | 0]++;
        threads.add(thread[row]);
        if (start[row] < startNs) startNs = start[row];
        if (end[row] > endNs) endNs = end[row];
        if (isWork && call[row] > 0) launches.add(call[row]);
        if (isWork && correlation[row] > 0) launches.add(correlation[row]);
      }
    }
  }
  for (const table of Object.keys(TABLES) as Table[]) if (table !== 'calls') count(table);
  count('calls');

  const counts = new Map<Domain, number>();
  for (const domain of process.counts.keys()) {
    const sum = process.operations.reduce(
      (sum, it, id) => sum + (it.domain === domain ? perOperation[id] : 0),
      0,
    );
    if (sum > 0) counts.set(domain, sum);
  }
  const unfinished = process.unfinished.filter((call) => isWithin(call.startNs));
  const inProcess = (time: number): number => Math.min(process.endNs, Math.max(process.startNs, time));
  return {
    ...process,
    startNs: Math.min(startNs, inProcess(fromNs)),
    endNs: Math.max(endNs, inProcess(toNs)),
    threads: process.threads.filter(
      (it) => threads.has(it) || unfinished.some(({ thread }) => thread === it),
    ),
    counts,
    unfinished,
    keptSteps: undefined,
    talliesOf: undefined,
    read: (table, domains) => keptRows(table, process.read(table, domains), keeps[table]),
  };
}

/** Tests whether work was launched in the window. If the trace has no launch times, the start is used. */
function launchedIn(
  process: Process,
  gpu: NonNullable<Window['gpu']>,
  toNs: number,
): (batch: Work, row: number) => boolean {
  const areKnown = tellsLaunches(process);
  return ({ enqueued, start, end }, row) => {
    const launch = areKnown ? enqueued[row] : start[row];
    return launch >= 0
      ? launch >= gpu.launchedNs && launch < toNs
      : end[row] > gpu.fromNs && end[row] <= gpu.toNs;
  };
}

function tellsLaunches(process: Process): boolean {
  for (const { length, enqueued } of process.read('dispatches'))
    if (enqueued.subarray(0, length).some((time) => time >= 0)) return true;
  return false;
}
