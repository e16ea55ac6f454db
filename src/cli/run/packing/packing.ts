// Sees to it that a run's journal gets packed: beside the program if it grows large, and else at the end.
import { closeSync, fstatSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { copy } from '../../../base/files/draft';
import type { HeldFile } from '../../../base/files/held-file';
import { type EndBlock, encodeLaunch, type LaunchBlock } from '../../../capture/metadata';
import { writeCapture } from '../../../capture/packed/write';
import { MOST_BYTES_AHEAD } from '../../../formats/output-options';
import type { Trace } from '../../../model/trace';
import type { DiskShare } from '../../../record/disk-share';
import type { PackerJob, PackerProcess } from './packer-process';

/** A smaller journal is packed in less time than a process takes to start. */
const LEAST_BYTES = 4 << 20;
const LOOK_MS = 25;
const LATER_LOOK_MS = 250;
/** If more of the journal is still to be packed, the other formats are sooner written from the journal. */
const NEARLY_DONE = 1 / 8;
/** The packer's files must fit beside the journal, so it works only while that has at most this part of its room. */
const ROOMY = 1 / 4;

export class Packing {
  private readonly path: string;
  private readonly journal: number;
  private timer?: NodeJS.Timeout;
  /** Resolves to undefined if no packer could be started. */
  private packer?: Promise<PackerProcess | undefined>;

  constructor(
    { path, alias }: HeldFile,
    private readonly launch: LaunchBlock,
    private readonly share: DiskShare,
    private readonly printsCalls: boolean,
  ) {
    this.path = path;
    this.journal = openSync(alias, 'r');
  }

  /**
   * Watches the journal, and starts a packer once it is large. Must not be used with a flight recorder, which
   * overwrites its journal.
   */
  follow(): void {
    this.timer = setInterval(() => this.look(), LOOK_MS).unref();
  }

  /** Takes note that the journal is whole. Gives the path from which the other formats are soonest written, and the rows that are printed already, by process. */
  async end(end: EndBlock): Promise<{ path: string; printed?: PackerProcess['printed'] }> {
    clearInterval(this.timer);
    const wasFollowing = this.packer !== undefined;
    this.look(end);
    if (wasFollowing) (await this.packer)?.tellEnd(end);
    const packer = await this.packer;
    const isNearlyDone = packer && packer.position >= (1 - NEARLY_DONE) * fstatSync(this.journal).size;
    if (!isNearlyDone || !(await packer.succeeds())) return { path: this.path };
    return { path: `/proc/self/fd/${packer.output}`, printed: packer.printed };
  }

  /** What the packer holds on disk. */
  async bytes(): Promise<number> {
    return (await this.packer)?.bytes ?? 0;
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

  private look(end?: EndBlock): void {
    const { size } = fstatSync(this.journal);
    const room = this.share.journalBytes;
    if (size > ROOMY * room) {
      clearInterval(this.timer);
      this.packer = this.packer?.then((packer) => void packer?.close());
    } else if (size >= LEAST_BYTES && !this.packer) {
      const printsCalls = this.printsCalls && MOST_BYTES_AHEAD <= room / 2;
      this.start({ tmpFolder: dirname(this.path), printsCalls, end });
    }
  }

  private start(job: PackerJob): void {
    // The journal is far from its limit, so it is looked at less often from now on.
    clearInterval(this.timer);
    if (!job.end) this.timer = setInterval(() => this.look(), LATER_LOOK_MS).unref();
    this.packer = import('./packer-process')
      .then(({ PackerProcess }) => new PackerProcess(this.journal, job))
      .catch(() => undefined);
  }
}
