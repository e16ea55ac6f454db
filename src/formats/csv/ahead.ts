// Prints the rows of calls while the program still runs, so that its CSV files need only copy them. Calls are most
// of a trace, and their rows depend on no option and on no later fact.
import { ftruncateSync, statfsSync } from 'node:fs';
import { ByteWriter } from '../../base/bytes/byte-writer';
import { freeBytesOf } from '../../base/files/write-limit';
import type { Table } from '../../model/batch';
import type { Names } from '../../model/names';
import { type Domain, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import { MOST_BYTES_AHEAD, type PrintedRanges } from '../output-options';
import { EVENT_COLUMNS } from './events';
import { printerOf } from './layouts';

/** The text must never take the room that the journal needs. */
const LEAST_FREE_BYTES = 1 << 30;

export class CallsAhead {
  /** By the process's `names`, which stay the same object while the process grows. */
  private readonly printed = new Map<Names, Partial<Record<Domain, [number, number][]>>>();
  private out?: ByteWriter;

  /** `fd` is an empty file with no name, in `folder`. */
  constructor(
    private readonly fd: number,
    private readonly folder: string,
  ) {
    this.out = new ByteWriter(fd, folder);
  }

  /** Prints the calls that `process` gives, after those that it gave before. */
  add(process: Process): void {
    const { out } = this;
    if (!out) return;
    try {
      if (out.size > MOST_BYTES_AHEAD || freeBytesOf(statfsSync(this.folder)) < LEAST_FREE_BYTES)
        this.giveUp();
      else this.print(process, out);
    } catch {
      // The export will meet the same trouble, and tell of it.
      this.giveUp();
    }
  }

  /** Prints the rest of the processes that were begun. Gives where the rows of each are. */
  finish(processes: readonly Process[]): (PrintedRanges | undefined)[] {
    for (const process of processes) if (this.printed.has(process.names)) this.add(process);
    return processes.map(({ names }) => this.printed.get(names));
  }

  /** Frees the room, and leaves all to the export. */
  giveUp(): void {
    if (this.out) ftruncateSync(this.fd);
    this.out = undefined;
    this.printed.clear();
  }

  private print(process: Process, out: ByteWriter): void {
    const ranges = this.printed.get(process.names) ?? {};
    this.printed.set(process.names, ranges);
    for (const domain of process.counts.keys()) {
      if (TABLE_OF_DOMAIN[domain] !== 'calls' || EVENT_COLUMNS[domain] || domain === 'MPI_API') continue;
      const from = out.size;
      const printer = printerOf(domain, process, 'relative');
      for (const batch of process.read<Table>('calls', [domain])) {
        printer.use(batch);
        printer.print(out, 0, batch.length);
      }
      ranges[domain] ??= [];
      if (out.size > from) ranges[domain].push([from, out.size]);
    }
    out.flush();
  }
}
