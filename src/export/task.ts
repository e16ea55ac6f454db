import { UserError } from '../errors';
import type { Destination, OutputOptions } from '../formats/options';
import { OutputFiles } from '../io/output-files';
import { allocationsOnly } from '../model/allocations-only';
import type { Batch, Table } from '../model/batch';
import { emptyProcess } from '../model/empty-process';
import { filterKernels } from '../model/kernel-filter';
import { nameKernels } from '../model/kernel-names';
import { recordBytes, withoutSmallDomains } from '../model/minimum-data';
import type { Domain } from '../model/operation';
import type { Process, Trace } from '../model/trace';
import { type Output, WRITERS } from './outputs';

/** One output of one process. Plain data, as it is sent to worker threads. */
export interface Task {
  readonly output: Output;
  /** Index into `Trace.processes`; absent for the launcher of a run in which nothing was traced. */
  readonly process?: number;
  readonly destination: Destination;
}

/** What all tasks of an export share. */
export interface Job {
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

/** Runs tasks on one thread. A task that fails says why, and does not cost the others. */
export class TaskRunner {
  private prepared?: { readonly index?: number; readonly process: Process };

  constructor(
    private readonly trace: Trace,
    private readonly job: Job,
    private readonly onRecords: (count: number) => void,
  ) {}

  async run(task: Task): Promise<TaskResult> {
    const result = await this.write(task);
    if (!this.job.options.kernelFilter || result.failure) return result;
    return { ...result, kernelsShown: this.prepare(task.process).counts.get('KERNEL_DISPATCH') ?? 0 };
  }

  private async write({ output, process, destination }: Task): Promise<TaskResult> {
    const { options, tmpFolder, stream } = this.job;
    const files = stream === undefined ? new OutputFiles(destination.prefix) : OutputFiles.stream(stream);
    try {
      const whole = this.prepare(process);
      if (output !== 'config') {
        if (whole.counts.size === 0) return { files: [] };
        if (recordBytes(whole) < options.minimumBytes) return { files: [], tooSmall: true };
      }
      const shown = output === 'csv' ? withoutSmallDomains(whole, options.minimumBytes) : whole;
      const write = await WRITERS[output]();
      write(shown, files, { options, trace: this.trace, destination, tmpFolder });
      return { files: files.written };
    } catch (error) {
      const { message } = error as Error;
      const failure = error instanceof UserError ? message : `cannot write ${output}: ${message}`;
      return { files: files.written, failure };
    }
  }

  /** Tasks come process by process, so the last one is the only one worth keeping. */
  private prepare(index: number | undefined): Process {
    if (!this.prepared || this.prepared.index !== index) {
      const process = index === undefined ? emptyProcess(this.trace.launcher) : this.trace.processes[index];
      const { options } = this.job;
      const chosen = options.allocationsOnly ? allocationsOnly(process) : process;
      const named = nameKernels(chosen, options.kernelNames);
      const shown = options.kernelFilter ? filterKernels(named, options.kernelFilter) : named;
      this.prepared = { index, process: this.counting(shown) };
    }
    return this.prepared.process;
  }

  private counting(process: Process): Process {
    const { onRecords } = this;
    function* read<T extends Table>(table: T, domains?: readonly Domain[]): Generator<Batch<T>> {
      for (const batch of process.read(table, domains)) {
        onRecords(batch.length);
        yield batch;
      }
    }
    return { ...process, read };
  }
}
