// Makes a journal into a capture of version 2, at once or while the journal still grows.
import type { Process } from '../model/trace';
import { CaptureBytes } from './header';
import { Journal } from './journal/journal';
import type { EndBlock } from './metadata';
import { CaptureWriter } from './packed/write';
import { type KnownSymbols, learnSymbols, type Wanted } from './symbols/known';

/** A process waits until it has this much, so that its blocks are full. */
const WORTHWHILE_BYTES = 1 << 20;
/** Only this much is read at a time, so that the packer soon hears that the program has ended. */
const STRETCH_BYTES = 4 << 20;

export class Packer {
  private readonly journal: Journal;
  private readonly writer: CaptureWriter;

  constructor(path: string, tmpFolder: string) {
    this.journal = new Journal(new CaptureBytes(path), { tmpFolder, isOwn: true });
    this.writer = new CaptureWriter(tmpFolder);
  }

  /** How much of the journal has been read. */
  get position(): number {
    return this.journal.position;
  }

  /** Packs a stretch of what is settled, and shows it to `onPacked`. Returns whether there may be more. Not for a flight recorder's journal. */
  advance(onPacked: (process: Process) => void): boolean {
    const { journal } = this;
    const until = journal.position + STRETCH_BYTES;
    for (const _ of journal.advance()) if (journal.position >= until) break;
    for (const index of journal.processes.values()) {
      if (index.extents.bytesBefore(journal.settled) < WORTHWHILE_BYTES) continue;
      const process = journal.takeSettled(index);
      this.writer.add(process);
      onPacked(process);
    }
    return journal.position >= until;
  }

  /**
   * Packs the rest, and writes the capture to `fd`. Returns its processes, with the records of that rest.
   * `ask` has the symbols found by whoever may know them already.
   */
  async finish(
    fd: number,
    end: EndBlock,
    ask: (wanted: Wanted) => Promise<KnownSymbols>,
  ): Promise<readonly Process[]> {
    const { journal } = this;
    journal.end ??= end;
    const trace = journal.finish();
    const added = this.writer.addRest(trace);
    const wanted = journal.wantedSymbols();
    if (wanted.binaries.length > 0) learnSymbols(await ask(wanted));
    this.writer.finish(trace, added, journal.launchBytes, fd);
    return trace.processes;
  }

  close(): void {
    this.journal.close();
    this.writer.close();
  }
}
