import { read, readFileSync } from 'node:fs';
import { UserError } from '../../base/errors';
import { writeFully } from '../../base/files/write-fully';
import type { Ending } from '../../model/outcome/endings';
import { type EnvironmentEdit, spelled } from './environment';
import { whyNotRunnable } from './program';

const CHANNEL_FD = 3;

export interface Started {
  readonly pid: number;
  /** Undefined if the stub was killed first. The program then runs on without us. */
  readonly ended: Promise<Ending | undefined>;
}

/**
 * The native stub (native/stub) that started this process, and that starts the program for it.
 *
 * We send fields that each end in NUL, and an empty one after the last. `launch` is followed by how many of
 * the stub's last arguments are the command, and by the edits to its environment. The stub answers in lines:
 * `started PID` and later `exited STATUS` or `killed SIGNAL`, or else `failed ERRNO`.
 * `pass` is a `launch` that others will follow, so the stub keeps the inherited descriptors for them. It answers
 * those with `cancelled SIGNAL` if it has been asked to end.
 */
export class Stub {
  readonly pid = Number(process.env.ROCPROF_TS_STUB);
  private unread = '';
  private launchesLeft = 1;
  private lastEnding?: Ending;

  constructor() {
    if (this.pid !== process.ppid) throw new UserError('run bin/rocprof-ts, not the script behind it.');
  }

  /** What a program would start with. Our own environment lacks some of it, such as LD_PRELOAD. */
  environment(): NodeJS.ProcessEnv {
    const entries = readFileSync(`/proc/${this.pid}/environ`, 'utf8').matchAll(/([^=\0]+)=([^\0]*)/g);
    return Object.fromEntries([...entries].map(([, name, value]) => [name, value]));
  }

  expectLaunches(count: number): void {
    this.launchesLeft = count;
  }

  get hasMoreLaunches(): boolean {
    return this.launchesLeft > 0;
  }

  get programSucceeded(): boolean {
    return this.lastEnding !== undefined && 'status' in this.lastEnding && this.lastEnding.status === 0;
  }

  /** `command` must be the end of our own command line: the stub runs its original bytes. */
  async start(command: readonly string[], edits: readonly EnvironmentEdit[]): Promise<Started> {
    this.send(--this.launchesLeft > 0 ? 'pass' : 'launch', String(command.length), ...edits.map(spelled));
    const [event, number] = await this.nextEvent();
    if (event === 'cancelled')
      throw new UserError(`signal ${number} asked for an end, so no further pass was run.`);
    if (event !== 'started') throw new UserError(whyNotRunnable(command[0], number));
    const ended = this.nextEvent().then(([how, number]) => {
      this.lastEnding =
        how === 'exited' ? { status: number } : how === 'killed' ? { signal: number } : undefined;
      return this.lastEnding;
    });
    return { pid: number, ended };
  }

  /**
   * What the stub is to do if we are interrupted or killed: print `message`, and delete whatever has a
   * path that begins with one of `drafts`. It replaces the earlier plan.
   */
  planCleanup(message: string, drafts: readonly string[] = []): void {
    this.send('cleanup', message, ...drafts);
  }

  cancelCleanup(): void {
    this.send('cleanup');
  }

  private send(...fields: string[]): void {
    try {
      writeFully(CHANNEL_FD, Buffer.from(`${fields.join('\0')}\0\0`));
    } catch {
      // The stub was killed, which `ended` reports.
    }
  }

  private async nextEvent(): Promise<[string, number]> {
    for (let more = ' '; more && !this.unread.includes('\n'); this.unread += more) more = await receive();
    const [line, ...later] = this.unread.split('\n');
    this.unread = later.join('\n');
    const [event, number] = line.split(' ');
    return [event, Number(number)];
  }
}

/** The stub's next bytes, or none once it is gone. A socket of Node's would add a sixth to the time of a short run. */
function receive(): Promise<string> {
  const bytes = Buffer.alloc(256);
  return new Promise((resolve) =>
    read(CHANNEL_FD, bytes, 0, bytes.length, null, (error, size) =>
      resolve(error ? '' : bytes.toString('latin1', 0, size)),
    ),
  );
}
