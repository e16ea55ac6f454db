// Converts times from one clock to another, and gives a view of a process on the new clock.
import { type Batch, type Column, createBatch, TABLES, type Table } from '../batch';
import { stepTimes } from '../kept-steps';
import type { Process } from '../trace';

/** Maps old times to new ones: a rising line, with bends where one rate does not fit the whole run. */
export interface Timescale {
  readonly offsetNs: number;
  /** The drift: how many nanoseconds are added for each old one. */
  readonly rate: number;
  /** What is added to the line at the new time `fromNs`, and every `stepNs` from there. None, or at least two. */
  readonly bends: Float64Array;
  readonly fromNs: number;
  readonly stepNs: number;
}

/** Plain data, which can be sent to another thread. A reading `ns` after `fromNs` becomes `toNs + timeOn(scale, ns)`. */
export interface Retiming {
  readonly fromNs: bigint;
  readonly toNs: bigint;
  readonly scale: Timescale;
}

const NO_BENDS = new Float64Array(0);

export function straight(offsetNs: number, rate: number): Timescale {
  return { offsetNs, rate, bends: NO_BENDS, fromNs: 0, stepNs: 0 };
}

export function timeOn(scale: Timescale, ns: number): number {
  const { offsetNs, rate, bends } = scale;
  const onLine = ns + rate * ns + offsetNs;
  return bends.length === 0 ? onLine : withBends(scale, onLine);
}

function withBends({ bends, fromNs, stepNs }: Timescale, onLine: number): number {
  const last = bends.length - 2;
  let piece = Math.min(Math.max((onLine - fromNs) / stepNs, 0), last) | 0;
  while (piece > 0 && onLine + bends[piece] < fromNs + piece * stepNs) piece--;
  while (piece < last && onLine + bends[piece + 1] > fromNs + (piece + 1) * stepNs) piece++;
  const riseNs = bends[piece + 1] - bends[piece];
  const share = (onLine + bends[piece] - fromNs - piece * stepNs) / (stepNs - riseNs);
  return onLine + bends[piece] + Math.min(Math.max(share, 0), 1) * riseNs;
}

/** The reading that `timeOn` turns into `ns`. */
export function readingAt({ offsetNs, rate, bends, fromNs, stepNs }: Timescale, ns: number): number {
  const place = Math.min(Math.max((ns - fromNs) / stepNs, 0), bends.length - 1);
  const piece = Math.min(place | 0, bends.length - 2);
  const bendNs = bends.length > 0 ? bends[piece] + (place - piece) * (bends[piece + 1] - bends[piece]) : 0;
  return (ns - bendNs - offsetNs) / (1 + rate);
}

export function retimedNs({ fromNs, toNs, scale }: Retiming, ns: bigint): bigint {
  return toNs + BigInt(Math.round(timeOn(scale, Number(ns - fromNs))));
}

/** The time of `process`, since its own origin, that becomes `ns`. */
export function ownTime({ originNs }: Process, { fromNs, toNs, scale }: Retiming, ns: number): number {
  return Math.round(readingAt(scale, ns - Number(toNs))) - Number(originNs - fromNs);
}

/** The process on the new clock. Times keep their order, so what was nested stays nested, and none becomes negative. */
export function retimed(process: Process, retiming: Retiming): Process {
  const { scale } = retiming;
  const originNs = retimedNs(retiming, process.originNs);
  if (scale.rate === 0 && scale.bends.length === 0)
    return originNs === process.originNs ? process : { ...process, originNs };
  const sinceNs = Number(process.originNs - retiming.fromNs);
  const zeroNs = Math.round(timeOn(scale, sinceNs));
  const at = (ns: number): number => Math.round(timeOn(scale, sinceNs + ns)) - zeroNs;
  const { keptSteps, codeObjects } = process;
  return {
    ...process,
    originNs,
    startNs: at(process.startNs),
    endNs: at(process.endNs),
    codeObjects: new Map(
      Array.from(codeObjects, ([id, code]) => [
        id,
        { ...code, loadedNs: at(code.loadedNs), unloadedNs: code.unloadedNs && at(code.unloadedNs) },
      ]),
    ),
    unfinished: process.unfinished.map((call) => ({ ...call, startNs: at(call.startNs) })),
    keptSteps: keptSteps && { ...keptSteps, ...stepTimes((name) => keptSteps[name].map(at)) },
    talliesOf: undefined,
    read: (table, domains) => retimedRows(table, process.read(table, domains), at),
  };
}

const TIMES: readonly string[] = ['start', 'end', 'enqueued'];

/** Only the times are copied. The reader's own batch is left as it was. */
function* retimedRows<T extends Table>(
  table: T,
  batches: Iterable<Batch<T>>,
  at: (ns: number) => number,
): Generator<Batch<T>> {
  let source: Batch<T>;
  const view = createBatch(table, 0, () => source.bytes);
  const columns = view as Record<Column<T>, Float64Array>;
  for (source of batches) {
    const { length, laterStart } = source;
    for (const column of TABLES[table] as readonly Column<T>[]) {
      const from: Float64Array = source[column];
      if (!TIMES.includes(column)) columns[column] = from;
      else {
        if (columns[column].length < length) columns[column] = new Float64Array(from.length);
        const to = columns[column];
        for (let row = 0; row < length; row++) to[row] = at(from[row]);
      }
    }
    view.length = length;
    view.laterStart = laterStart !== undefined && Number.isFinite(laterStart) ? at(laterStart) : laterStart;
    yield view;
  }
}
