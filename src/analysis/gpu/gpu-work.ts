// Sorts the work of all processes once, and sweeps over it for each step's parts.

import { type Columns, Sorter } from '../../store/sorter';
import { Exposure } from '../lines/exposure';
import { Opening, type Span, shifted } from '../steps/steady';
import type { Hardware } from '../subjects';
import { type GpuSweep, partOf, type WorkColumn } from './gpu-sweep';
import { WorkClass } from './gpu-time';
import { type Course, type ProcessParts, ProcessSplitter } from './process-parts';

/** Takes the work of one process after another, each in any order. */
export class GpuWork {
  readonly sorter: Sorter<WorkColumn>;
  private opening = new Opening();

  constructor(
    tmpFolder: string,
    private readonly hasStacks: boolean,
    sortBytes: number,
  ) {
    this.sorter = new Sorter(
      {
        by: ['start', { descending: 'end' }, 'work'],
        keep: hasStacks ? ['gpu', 'thread', 'stack'] : ['gpu', 'thread'],
      },
      tmpFolder,
      sortBytes,
    );
  }

  add(gpu: Hardware, work: WorkClass, start: number, end: number, thread: number, stack: number): void {
    const row = this.sorter.addRow();
    const { columns } = this.sorter;
    columns.start[row] = start;
    columns.end[row] = end;
    columns.gpu[row] = gpu.index;
    columns.work[row] = work;
    columns.thread[row] = thread;
    if (this.hasStacks) columns.stack[row] = stack;
    this.opening.add(start, end, work !== WorkClass.Copy);
  }

  /** Returns the span of the sustained work of the process that was just added, if it has any. */
  endProcess(): Span | undefined {
    const sustained = this.opening.steady();
    this.opening = new Opening();
    return sustained;
  }

  /** `courses` and the results are by subject. `gpus` gets the same work in the same order. */
  measure(
    courses: readonly Course[],
    gpus: GpuSweep | undefined,
  ): { parts: ProcessParts[]; exposures: (Exposure | undefined)[] } {
    const processes = courses.map((course) => new ProcessSplitter(course));
    const exposures = courses.map(
      ({ subject, steady }) => subject.sites && new Exposure(shifted(steady, subject.shiftNs)),
    );
    const sweep = ({ length, start, end, gpu: gpus, work, thread, stack }: Columns<WorkColumn>): void => {
      for (let row = 0; row < length; row++) {
        const gpu = gpus[row] | 0;
        const subject = (thread[row] / 2 ** 32) | 0;
        const part = partOf(work[row] | 0);
        exposures[subject]?.add(
          gpu,
          part,
          start[row],
          end[row],
          courses[subject].subject.sites?.at(stack[row]),
        );
        processes[subject].add(gpu, part, start[row], end[row]);
      }
    };
    for (const batch of this.sorter.sorted()) {
      gpus?.add(batch);
      sweep(batch);
    }
    return { parts: processes.map((it) => it.finish()), exposures };
  }
}
