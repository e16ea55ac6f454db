import { closeSync, fstatSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { addon, type Collector, type Refusals } from '../base/addon/addon';
import { inEffect, type SwitchCounts } from '../base/addon/switches';
import { causeOf, UserError } from '../base/errors';
import { PAST_SHARE, type Room } from '../base/files/write-limit';
import { clockId } from '../base/procfs';
import { sizeText } from '../base/text/text';
import { BlockType } from '../capture/journal/layout';
import { type EndBlock, encodeEnd, encodeLaunch, type LaunchBlock } from '../capture/metadata';
import { catalog } from '../model/catalog/catalog';
import { rankRules, tracedRanks } from '../model/job/rank';
import { newRunId } from '../model/job/run-id';
import type { Ending } from '../model/outcome/endings';
import { PROGRAM_PAUSE, SESSION_PAUSE } from '../model/outcome/filters';
import { filtersIn } from './choices';
import { straysOf, survivorsOf } from './descendants';
import { DiskShare } from './disk-share';
import { modesFor, type Selection } from './modes';

interface RecordingOptions {
  /** An existing folder, in which the journal grows. */
  readonly folder: string;
  /** An existing folder on the outputs' disk. */
  readonly outputFolder?: string;
  readonly run: Pick<LaunchBlock, 'launcher' | 'settings' | 'system'>;
  readonly selection: Selection;
  /** Shell patterns of the variables that each process records. */
  readonly variables: readonly string[];
  /** Makes the capture a flight recorder. */
  readonly maxBytes?: number;
}

const MIB = 1 << 20;

/** These turn off two ways of submitting that wait for a hardware doorbell, which an intercept queue lacks. */
const QUEUE_VARIABLES = {
  // rocprofiler-sdk, which PyTorch loads, then uses intercept queues too.
  ROCPROFILER_QUEUE_INTERPOSITION: '0',
  DEBUG_CLR_DIRECT_DOORBELL: '0',
};

/** A journal that is being written, and its collector. Traced processes can join as soon as it is made. */
export class Recording {
  readonly path: string;
  readonly launch: LaunchBlock;
  /** False if the disk had no room even for the first block. The records are then only counted. */
  readonly readable: boolean;
  /** Whether `setPaused` ever paused it. */
  wasPaused = false;
  /** What the switches did. It is known once the recording is finished. */
  switchCounts: SwitchCounts = { paused: false, resumed: false, occurrences: 0, cycles: [] };
  readonly share: DiskShare;
  /** The flight recorder's size, which is less than was asked for if the disk is short. */
  readonly maxBytes?: number;
  private readonly wantedBytes?: number;
  /** The journal's size, once it is finished. */
  private finalBytes?: number;
  private readonly fd: number;
  private readonly tracesKernels: boolean;
  private readonly collector: Collector;

  constructor(options: RecordingOptions) {
    this.tracesKernels = options.selection.tables.has('kernel');
    [this.path, this.fd] = createCapture(options);
    const { folder, outputFolder = folder, run, maxBytes } = options;
    this.share = new DiskShare(
      [folder, outputFolder],
      tracedRanks(run.launcher.environment, run.settings.ranks),
    );
    this.wantedBytes = maxBytes;
    this.maxBytes = Math.min(maxBytes ?? 0, Math.floor(this.share.journalBytes / MIB) * MIB) || undefined;
    try {
      this.collector = newCollector(this.fd, options);
    } catch (error) {
      closeSync(this.fd);
      rmSync(this.path);
      throw new UserError(
        `cannot start the collector: ${causeOf(error)}. Check \`ipcs -l\` and \`ulimit -v\`.`,
      );
    }
    this.launch = {
      ...options.run,
      runId: newRunId(),
      launchedAtMs: Date.now(),
      unixOffsetNs: `${addon.unixOffsetNs()}`,
      clockId: clockId(),
      filters: filtersIn(options.selection.choices),
      operations: catalog(),
    };
    this.readable = this.collector.append(BlockType.Launch, encodeLaunch(this.launch)) === 0;
    this.collector.setDiskLimit(...this.share.journalLimit);
    if (this.maxBytes && !this.collector.limit(this.maxBytes)) {
      closeSync(this.fd);
      rmSync(this.path);
      throw new UserError(
        'the command and its environment leave no room for events. Raise --max-capture-size.',
      );
    }
    this.collector.setModes(modesFor(options.selection));
    this.collector.start();
    this.collector.startSwitches(inEffect(options.selection.choices?.switches));
  }

  /** What a process must have in its environment to join. */
  get environment(): Record<string, string> {
    return { ...this.collector.environment(), ...(this.tracesKernels && QUEUE_VARIABLES) };
  }

  /** Says which of the user's own settings the program does not get. */
  overriddenLines(environment: NodeJS.ProcessEnv): string[] {
    return Object.keys(this.tracesKernels ? QUEUE_VARIABLES : {})
      .filter((name) => !/^(0|false|)$/i.test(environment[name] ?? ''))
      .map((name) => `warning: the program gets ${name}=0, since its kernels could not be traced otherwise`);
  }

  /** Says if the flight recorder is smaller than was asked for. */
  shrunkLines(): string[] {
    if (this.maxBytes === this.wantedBytes) return [];
    const size = this.maxBytes ? `is lowered to ${sizeText(this.maxBytes)}` : 'has no effect';
    return [`warning: --max-capture-size ${size}, since ${PAST_SHARE}`];
  }

  /** What outputs may take of each disk now. A running flight recorder keeps the room that it will grow into. */
  rooms(packerBytes = 0): Room[] {
    this.share.forgetRemoved();
    return this.share.rooms((this.finalBytes ?? this.maxBytes ?? fstatSync(this.fd).size) + packerBytes);
  }

  /** Counts a snapshot's files against the journal's room. */
  addSnapshot(files: readonly string[]): void {
    this.share.addSnapshot(files);
    this.collector.setDiskLimit(...this.share.journalLimit);
  }

  /** Stops or resumes recording in every process, also before the program starts. Other switches still apply. */
  setPaused(paused: boolean): void {
    this.wasPaused ||= paused;
    this.collector.setPaused(paused);
  }

  /** Collects all that has been recorded so far, and returns the capture's position after it. */
  flush(): Pick<EndBlock, 'writeFailure'> & { position: number } {
    const flushed = this.collector.flush();
    return { position: flushed.position, writeFailure: writeFailureOf(flushed) };
  }

  /** The traced processes that are running. */
  pids(): number[] {
    return this.collector.pids();
  }

  /** Returns the last block too, since a full disk may not have taken it. */
  finish(programPid?: number, ending?: Ending): EndBlock {
    const survivors = ending ? survivorsOf(this.collector) : [];
    const strays = [...straysOf(this.collector), ...survivors];
    this.switchCounts = this.collector.stopSwitches();
    const { errno, heldUpNs, ...refusals } = this.collector.stop();
    const pauses = [
      ...(this.wasPaused ? [SESSION_PAUSE] : []),
      ...(this.switchCounts.paused ? [PROGRAM_PAUSE] : []),
    ];
    const endWith = (failure: number): EndBlock => ({
      programPid,
      ending,
      ...(strays.length > 0 && { strays }),
      partial: Boolean(this.launch.filters?.length) || pauses.length > 0,
      pauses,
      ...(this.switchCounts.leftOutRank && { leftOutRank: true }),
      heldUpNs: heldUpNs || undefined,
      writeFailure: writeFailureOf({ ...refusals, errno: failure }),
    });
    const lastErrno = this.collector.append(BlockType.End, encodeEnd(endWith(errno)));
    this.finalBytes = fstatSync(this.fd).size;
    // Network file systems report a full disk only on closing.
    const closingErrno = closeAndReport(this.fd);
    return endWith(errno || lastErrno || closingErrno);
  }
}

function writeFailureOf({ unwritten, errno, isPastDiskLimit }: Refusals): EndBlock['writeFailure'] {
  if (!errno && !isPastDiskLimit) return undefined;
  return { cause: errno ? causeOf(errno) : PAST_SHARE, records: unwritten };
}

function closeAndReport(fd: number): number {
  try {
    closeSync(fd);
    return 0;
  } catch (error) {
    return Math.abs((error as NodeJS.ErrnoException).errno ?? 0);
  }
}

/** Never replaces a file: one of that name is what an interrupted run left to be recovered. */
function createCapture({ folder, run: { launcher } }: RecordingOptions): [string, number] {
  for (let attempt = 1; ; attempt++) {
    const path = join(
      folder,
      `${launcher.hostname}_${launcher.pid}${attempt > 1 ? `_${attempt}` : ''}.capture`,
    );
    try {
      return [path, openSync(path, 'wx')];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw unwritable(folder, error);
    }
  }
}

function newCollector(fd: number, { run, variables }: RecordingOptions): Collector {
  const list = (entries: readonly string[]): Buffer =>
    Buffer.from(entries.map((entry) => `${entry}\0`).join(''));
  const parts = run.settings.ranks.map(([first, last]) => `${first}-${last}`);
  return new addon.Collector(
    fd,
    list(variables),
    list([...parts, '', ...rankRules(run.launcher.environment)]),
    Boolean(run.settings.keepsSecrets),
  );
}

function unwritable(folder: string, error: unknown): UserError {
  return new UserError(
    `cannot write in ${folder}: ${causeOf(error)}. Choose another folder with -d or --tmp-dir.`,
  );
}
