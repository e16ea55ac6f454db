import { UserError } from '../../base/errors';
import { OutputFiles } from '../../base/files/output-files';
import type { Batch, Table } from '../../model/batch';
import { emptyProcess } from '../../model/empty-process';
import { partWith } from '../../model/joined';
import type { Domain } from '../../model/operation';
import { withFilters } from '../../model/outcome/filters';
import type { Process, Trace } from '../../model/trace';
import { allocationsOnly } from '../../model/views/allocations-only';
import { filterKernels } from '../../model/views/kernel-filter';
import { nameKernels } from '../../model/views/kernel-names';
import { recordBytes, withoutSmallDomains } from '../../model/views/minimum-data';
import type { Destination, OutputOptions, PrintedCalls } from '../output-options';
import { OUTPUTS, type Output } from '../registry';
import { outputFilters } from './filters';

/** One output of one process. Plain data, as it is sent to worker threads. */
export interface Task {
  readonly output: Output;
  /** Index into `Trace.processes`; absent for the launcher of a run in which nothing was traced. */
  readonly process?: number;
  readonly destination: Destination;
  readonly printed?: PrintedCalls;
}

/** What all tasks of an export share. */
export interface ExportPlan {
  readonly options: OutputOptions;
  readonly tmpFolder: string;
  /** The descriptor that takes the place of files, with `-d stdout`. */
  readonly stream?: number;
}

export interface TaskResult {
  readonly files: readonly string[];
  readonly failure?: string;
  /** The process has less than `--minimum-output-data`. */
  readonly tooSmall?: boolean;
  /** How many of the process's kernels passed the kernel filters, if there are any. */
  readonly kernelsShown?: number;
}

/** A task keeps arrays as long as the names. With so many, those of the last task must go before the next begins. */
const MANY_NAMES = 500_000;

/** Runs tasks on one thread. A task that fails says why, and does not cost the others. */
export class TaskRunner {
  private prepared?: { readonly index?: number; readonly process: Process };

  constructor(
    private readonly trace: Trace,
    private readonly plan: ExportPlan,
    private readonly onRecords: (count: number) => void,
  ) {}

  async run(task: Task): Promise<TaskResult> {
    if (this.trace.processes[task.process ?? -1]?.names.length > MANY_NAMES)
      await (await import('../../base/heap')).shrinkHeap();
    const result = await this.write(task);
    if (!this.plan.options.kernelFilter || result.failure) return result;
    return { ...result, kernelsShown: this.prepare(task.process).counts.get('KERNEL_DISPATCH') ?? 0 };
  }

  private async write({ output, process, destination, printed }: Task): Promise<TaskResult> {
    const { options, tmpFolder, stream } = this.plan;
    const files = stream === undefined ? new OutputFiles(destination.prefix) : OutputFiles.stream(stream);
    try {
      const whole = this.prepare(process);
      if (output !== 'config') {
        if (whole.counts.size === 0) return { files: [] };
        if (recordBytes(whole) < options.minimumBytes) return { files: [], tooSmall: true };
      }
      const shown = output === 'csv' ? withoutSmallDomains(whole, options.minimumBytes) : whole;
      const write = await OUTPUTS[output].write();
      const part = partWith(this.trace, this.trace.processes[process ?? -1]);
      write(shown, files, {
        options,
        trace: withFilters(part, outputFilters(part, options, output === 'csv')),
        destination,
        printed,
        unfiltered: this.trace.processes[process ?? -1],
        tmpFolder,
      });
      return { files: files.written };
    } catch (error) {
      return { files: files.written, failure: failureOf(output, error) };
    }
  }

  /** Tasks come process by process, so the last one is the only one worth keeping. */
  private prepare(index: number | undefined): Process {
    if (!this.prepared || this.prepared.index !== index) {
      const process = index === undefined ? emptyProcess(this.trace.launcher) : this.trace.processes[index];
      this.prepared = { index, process: counting(asShown(process, this.plan.options), this.onRecords) };
    }
    return this.prepared.process;
  }
}

/** The process with the names and the records that the options ask for. */
export function asShown(process: Process, options: OutputOptions): Process {
  const named = nameKernels(
    options.allocationsOnly ? allocationsOnly(process) : process,
    options.kernelNames,
  );
  return options.kernelFilter ? filterKernels(named, options.kernelFilter) : named;
}

/** The same process, which tells `onRecords` how many are read. */
export function counting(process: Process, onRecords: (count: number) => void): Process {
  function* read<T extends Table>(table: T, domains?: readonly Domain[]): Generator<Batch<T>> {
    for (const batch of process.read(table, domains)) {
      onRecords(batch.length);
      yield batch;
    }
  }
  return { ...process, read };
}

export function failureOf(output: string, error: unknown): string {
  const { message } = error as Error;
  return error instanceof UserError ? message : `cannot write ${output}: ${message}`;
}
