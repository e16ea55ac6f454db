import { availableParallelism } from 'node:os';
import { recordCount, type Trace } from '../model/trace';
import { chosenOutputs, showsStacks } from './registry';
import { outputFilters } from './writing/filters';
import type { TraceSource } from './writing/parallel';
import { type ExportPlan, type Task, type TaskResult, TaskRunner } from './writing/task';

/** A process whose outputs are wanted, and where. */
export type Target = Omit<Task, 'output'>;

export interface Exported {
  readonly files: string[];
  /** The same by index into `Trace.processes`. */
  readonly filesOf: Map<number | undefined, string[]>;
  /** One message for each output that could not be written. */
  readonly failures: string[];
  /** The outputs that failed. */
  readonly failed?: Set<string>;
  /** The indexes of the processes that have less than `--minimum-output-data`. */
  readonly tooSmall: Set<number | undefined>;
  /** By process, how many kernels passed the kernel filters. Empty without them. */
  readonly kernelsShown: Map<number | undefined, number>;
  /** What left records of the trace out of the files. */
  readonly filters: readonly string[];
  /** Whether any of the formats has call stacks. */
  readonly showsStacks?: boolean;
  /** If the processes were merged or aligned, what their common clock rests on. */
  readonly basis?: string;
}

export interface Progress {
  show(fraction: number): void;
  /** Hides the bar. Call it before printing anything else. */
  hide(): void;
}

/** A worker takes about as long to start as this many records take to write. */
const RECORDS_PER_THREAD = 100_000;
/** Ranks share a node, and each of them may be exporting. */
const MOST_THREADS = 6;
/** Each thread holds its own of what describes the processes and their names. This is for all together. */
const DESCRIPTION_BYTES = 100 << 20;
const PROCESS_BYTES = 25_000;
const NAME_BYTES = 100;

const descriptionBytes = ({ processes }: Trace): number =>
  processes.reduce((sum, { names }) => sum + PROCESS_BYTES + NAME_BYTES * names.length, 0);

/** The symbols of C++ templates can take kilobytes each. */
function symbolBytes({ processes }: Trace): number {
  let bytes = 0;
  for (const { kernels } of processes) for (const { symbol } of kernels.values()) bytes += symbol.length;
  return bytes;
}

/** V8 lets garbage grow to several times what is alive. That is too much beside thousands of processes or many names. */
export async function boundGarbage(trace: Trace): Promise<void> {
  if (descriptionBytes(trace) + symbolBytes(trace) > DESCRIPTION_BYTES / 4)
    (await import('../base/heap')).growHeapSlowly();
}

/** Writes every chosen output of every target, on several threads if there is a `source` for them and that pays. */
export async function exportTrace(
  trace: Trace,
  source: TraceSource | undefined,
  targets: readonly Target[],
  plan: ExportPlan,
  progress: Progress,
): Promise<Exported> {
  const recordsOf = ({ process }: Target): number =>
    process === undefined ? 0 : recordCount(trace.processes[process]);
  const outputs: string[] = chosenOutputs(plan.options);
  const tasks = targets.flatMap((target) =>
    outputs
      .filter((output) => output === 'config' || recordsOf(target) > 0)
      .map((output) => ({ ...target, output }) as Task),
  );
  // These may print, so they come last, one after the other, and with no bar in their way.
  const isShort = ({ output }: Task): boolean => ['summary', 'config'].includes(output);
  const long = tasks.filter((task) => !isShort(task));
  const total = long.reduce((sum, task) => sum + recordsOf(task), 0);

  let done = 0;
  let onRecords = (count: number): void => {
    done += count;
    progress.show(Math.min(1, done / total));
  };
  await boundGarbage(trace);
  const threads = Math.min(
    availableParallelism(),
    MOST_THREADS,
    long.length,
    Math.floor(total / RECORDS_PER_THREAD),
    Math.floor(DESCRIPTION_BYTES / descriptionBytes(trace)),
  );
  let results: (TaskResult | undefined)[] = [];
  if (source && threads > 1 && plan.stream === undefined) {
    const { runInParallel } = await import('./writing/parallel');
    results = await runInParallel(trace, { source, plan, tasks: long }, threads, onRecords);
  }

  const runner = new TaskRunner(trace, plan, (count) => onRecords(count));
  // The Parquet files of a job are read as one data set, so they share a clock.
  const aligned =
    outputs.includes('parquet') && trace.parts
      ? (await import('./writing/one-clock')).onOneClock(trace, plan.tmpFolder)
      : undefined;
  const ofParquet = aligned ? new TaskRunner(aligned.trace, plan, (count) => onRecords(count)) : runner;
  const exported: Exported = {
    files: [],
    filesOf: new Map(),
    failures: [],
    failed: new Set(),
    tooSmall: new Set(),
    kernelsShown: new Map(),
    filters: outputFilters(trace, plan.options, outputs.includes('csv')),
    showsStacks: showsStacks(plan.options),
    basis: aligned && `in the Parquet files, ${aligned.basis}`,
  };
  const keep = ({ process, output }: Task, { files, failure, tooSmall, kernelsShown }: TaskResult): void => {
    if (kernelsShown !== undefined) exported.kernelsShown.set(process, kernelsShown);
    if (tooSmall) exported.tooSmall.add(process);
    exported.files.push(...files);
    exported.filesOf.set(process, [...(exported.filesOf.get(process) ?? []), ...files]);
    if (!failure) return;
    exported.failures.push(failure);
    exported.failed?.add(output);
  };
  for (const [index, task] of long.entries())
    keep(task, results[index] ?? (await (task.output === 'parquet' ? ofParquet : runner).run(task)));
  progress.hide();
  onRecords = () => {};
  for (const task of tasks.filter(isShort)) keep(task, await runner.run(task));
  return exported;
}
