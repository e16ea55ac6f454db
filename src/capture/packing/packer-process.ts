// A packer in a process of its own. As a thread it would share locks with the collector, which it could hold
// while it waits for a core, and it could not be ended where it stands.
import { type ChildProcess, fork } from 'node:child_process';
import { closeSync, readdirSync } from 'node:fs';
import { addon } from '../../base/addon/addon';
import { openScratchFile } from '../../base/files/draft';
import { PACKER } from '../../base/paths';
import { processStatus } from '../../base/procfs';
import type { EndBlock } from '../metadata';

/** How much of the journal it has read, or that the capture is whole. */
export type PackerMessage = number | 'done';

const LOOK_MS = 200;
/** Nobody waits for a packer that wants a core and gets less than this share of one. */
const LEAST_SHARE = 0.25;

export class PackerProcess {
  /** The capture, which has no name yet. */
  readonly output: number;
  position = 0;
  private readonly child: ChildProcess;
  private readonly outcome: Promise<boolean>;

  /** Without `end` it follows the journal, on cores that nothing else wants. */
  constructor(journal: number, tmpFolder: string, end?: EndBlock) {
    this.output = openScratchFile(tmpFolder);
    const child = fork(PACKER, end ? [tmpFolder, JSON.stringify(end)] : [tmpFolder], {
      stdio: ['ignore', 'ignore', 'ignore', journal, this.output, 'ipc'],
      execArgv: [],
      detached: true,
    });
    this.child = child;
    this.outcome = new Promise<boolean>((resolve) => {
      child.on('message', (message: PackerMessage) => {
        if (message === 'done') resolve(true);
        else this.position = message;
      });
      child.on('error', () => resolve(false)).on('disconnect', () => resolve(false));
    });
    if (end || !child.pid) return;
    addon.makeIdle(child.pid);
    for (const thread of readdirSync(`/proc/${child.pid}/task`)) addon.makeIdle(Number(thread));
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
    this.stop();
    closeSync(this.output);
  }

  /** A process needs a core even to die, so this does not wait for that. */
  private stop(): void {
    this.child.kill('SIGKILL');
    if (this.child.connected) this.child.disconnect();
  }
}
