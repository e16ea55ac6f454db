// Sees to it that a run's journal gets packed: beside the program if it grows large, and else at the end.
import { closeSync, fstatSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { copy } from '../../../base/files/draft';
import type { HeldFile } from '../../../base/files/held-file';
import { type EndBlock, encodeLaunch, type LaunchBlock } from '../../../capture/metadata';
import { writeCapture } from '../../../capture/packed/write';
import type { Trace } from '../../../model/trace';
import type { PackerProcess } from './packer-process';

/** A smaller journal is packed in less time than a process takes to start. */
const LEAST_BYTES = 4 << 20;
const LOOK_MS = 25;
/** If more of the journal is still to be packed, the other formats are sooner written from the journal. */
const NEARLY_DONE = 1 / 8;

export class Packing {
  private readonly path: string;
  private readonly journal: number;
  private timer?: NodeJS.Timeout;
  /** Undefined once settled if there is none, for whatever reason. */
  private packer?: Promise<PackerProcess | undefined>;

  constructor(
    { path, alias }: HeldFile,
    private readonly launch: LaunchBlock,
    private readonly printsCalls: boolean,
  ) {
    this.path = path;
    this.journal = openSync(alias, 'r');
  }

  /** Not for a flight recorder, which overwrites its journal as it goes. */
  follow(): void {
    this.timer = setInterval(() => this.startIfLarge(), LOOK_MS).unref();
  }

  /** Takes note that the journal is whole. Gives the path from which the other formats are soonest written, and the rows that are printed already, by process. */
  async end(end: EndBlock): Promise<{ path: string; printed?: PackerProcess['printed'] }> {
    clearInterval(this.timer);
    if (this.packer) (await this.packer)?.tellEnd(end);
    else this.startIfLarge(end);
    const packer = await this.packer;
    const isNearlyDone = packer && packer.position >= (1 - NEARLY_DONE) * fstatSync(this.journal).size;
    if (!isNearlyDone || !(await packer.succeeds())) return { path: this.path };
    return { path: `/proc/self/fd/${packer.output}`, printed: packer.printed };
  }

  /** Writes the capture. `trace` is the journal's, in case there is no packer or it fails. */
  async writeTo(fd: number, trace: Trace): Promise<void> {
    const packer = await this.packer;
    if (packer && (await packer.succeeds())) copy(packer.output, fd);
    else writeCapture(trace, encodeLaunch(this.launch), fd, dirname(this.path));
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    // Whoever closes a deleted journal last waits while its pages are freed, so that is left to the packer.
    closeSync(this.journal);
    (await this.packer)?.close();
  }

  private startIfLarge(end?: EndBlock): void {
    if (fstatSync(this.journal).size < LEAST_BYTES) return;
    clearInterval(this.timer);
    const job = { tmpFolder: dirname(this.path), printsCalls: this.printsCalls, end };
    this.packer = import('./packer-process')
      .then(({ PackerProcess }) => new PackerProcess(this.journal, job))
      .catch(() => undefined);
  }
}
