// A packer in a process of its own. As a thread it would share locks with the collector, which it could hold
// while it waits for a core, and it could not be ended where it stands.
import { type ChildProcess, fork } from 'node:child_process';
import { closeSync, fstatSync, readdirSync } from 'node:fs';
import { addon } from '../../../base/addon/addon';
import { openScratchFile } from '../../../base/files/draft';
import { PACKER } from '../../../base/paths';
import { processStatus } from '../../../base/procfs';
import type { EndBlock } from '../../../capture/metadata';
import { findSymbols, knownSymbols, type Wanted } from '../../../capture/symbols/known';
import type { PrintedCalls, PrintedRanges } from '../../../formats/output-options';

export interface PackerJob {
  readonly tmpFolder: string;
  /** Whether it is also to print the calls' rows of CSV, if it has the time. */
  readonly printsCalls: boolean;
  /** Without this it follows the journal, on cores that nothing else wants. */
  readonly end?: EndBlock;
}

/** What the packer tells its parent: its progress, the symbols that it needs, or that the capture is whole. */
export type PackerMessage =
  number | { readonly wanted: Wanted } | { readonly printed: readonly (PrintedRanges | undefined)[] };

const LOOK_MS = 200;
/** A packer that is ready to run but gets less than this share of a core is given up. */
const LEAST_SHARE = 0.25;

export class PackerProcess {
  /** The capture, which has no name yet. */
  readonly output: number;
  position = 0;
  /** By process, once it has succeeded. */
  printed: readonly (PrintedCalls | undefined)[] = [];
  private readonly text: number;
  private readonly child: ChildProcess;
  private readonly outcome: Promise<boolean>;

  constructor(journal: number, job: PackerJob) {
    this.output = openScratchFile(job.tmpFolder);
    this.text = openScratchFile(job.tmpFolder);
    const child = fork(PACKER, [JSON.stringify(job)], {
      stdio: ['ignore', 'ignore', 'ignore', journal, this.output, this.text, 'ipc'],
      execArgv: [],
      serialization: 'advanced',
      detached: true,
    });
    this.child = child;
    this.outcome = new Promise<boolean>((resolve) => {
      child.on('message', (message: PackerMessage) => {
        if (typeof message === 'number') {
          this.position = message;
          return;
        }
        if ('wanted' in message) {
          findSymbols(message.wanted);
          child.send(knownSymbols());
          return;
        }
        this.printed = message.printed.map((ranges) => (ranges ? { fd: this.text, ranges } : undefined));
        resolve(true);
      });
      child.on('error', () => resolve(false)).on('disconnect', () => resolve(false));
    });
    if (job.end || !child.pid) return;
    addon.makeIdle(child.pid);
    for (const thread of readdirSync(`/proc/${child.pid}/task`)) addon.makeIdle(Number(thread));
  }

  get bytes(): number {
    return fstatSync(this.output).size + fstatSync(this.text).size;
  }

  tellEnd(end: EndBlock): void {
    this.child.send(end);
  }

  /** Whether `output` is whole. It is not if the packer failed, or if the machine is too busy to let it run. */
  async succeeds(): Promise<boolean> {
    const { pid = 0 } = this.child;
    let before = processStatus(pid);
    const watch = setInterval(() => {
      const now = processStatus(pid);
      const wantsCore = !before.isAsleep && !now.isAsleep;
      if (wantsCore && now.cpuMs - before.cpuMs < LEAST_SHARE * LOOK_MS) this.stop();
      before = now;
    }, LOOK_MS);
    return this.outcome.finally(() => clearInterval(watch));
  }

  close(): void {
    closeSync(this.output);
    closeSync(this.text);
    this.stop();
  }

  /** Kills the packer without waiting, since a process needs a core even to die. */
  private stop(): void {
    this.child.kill('SIGKILL');
    if (this.child.connected) this.child.disconnect();
  }
}
