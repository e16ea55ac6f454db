import type { Agent } from './agent';
import type { Batch, Table } from './batch';
import type { Code } from './code';
import { TRACED_DOMAINS } from './domains';
import type { GivenNames } from './given-names';
import type { RankRanges } from './job/rank-ranges';
import type { KeptSteps } from './kept-steps';
import type { Names } from './names';
import type { Domain, Operation } from './operation';
import type { Fate } from './outcome/endings';
import type { Stacks } from './stacks/stacks';
import type { Tallies } from './tallies';

/** What every reader gives and every writer takes. It can be read any number of times. */
export interface Trace {
  /** The same in every file of one run. Files of the first release have none, so use `runIdOf`. */
  readonly runId?: string;
  /** The rocprof-ts that took the trace, with the command that it ran. */
  readonly launcher: Identity;
  readonly launchedAt: Date;
  readonly settings: RunSettings;
  readonly system: System;
  /** What became of the program that the launcher started. */
  readonly fate: Fate;
  /** Every process that loaded a traced library, whether or not it recorded anything. */
  readonly processes: readonly Process[];
  /** Why the trace is not complete; empty if it is. */
  readonly problems: readonly Problem[];
  /** The ranks of this run that ended badly. `jobDeathOf` joins those of all parts. */
  readonly deaths?: readonly Death[];
  /** Set if a flight recorder dropped its oldest events: those that ended by `untilNs`. */
  readonly overwritten?: { readonly maxCaptureBytes: number; readonly untilNs: bigint };
  /** Recording was off for some of the run, or filtered: what the trace lacks may still have happened. */
  readonly isPartial?: boolean;
  /** The filters that left records out. Files of the first release do not list them, so use `filtersOf`. */
  readonly filters?: readonly string[];
  /** The input does not tell whether records were lost, so there may be more than `problems`. */
  readonly isUnverified?: boolean;
  /** For how long any thread of the program waited for the collector. No record is lost by that. */
  readonly heldUpNs?: number;
  /** What turns the host's `CLOCK_BOOTTIME` into Unix time, as of the launch. */
  readonly unixOffsetNs?: bigint;
  /** The same for traces whose times come from one clock: of one boot, in one time namespace. */
  readonly clockId?: string;
  /** The traces that were joined into this one. */
  readonly parts?: readonly Trace[];
  /** The whole trace that this one was cut from. Clocks are aligned by that, as it has more exchanges. */
  readonly uncut?: Trace;
  /** The trace's place in a job, or null if it is not a rank's. Absent in a capture, where `memberOf` works it out. */
  readonly job?: JobPlace | null;
  close(): void;
}

/** How the run was asked for. */
export interface RunSettings {
  /** What was traced: the `X` of each `--X-trace` that stands for one thing. Empty if that is not known. */
  readonly sources: readonly string[];
  /** Its `-o`, with the placeholders. */
  readonly file: string;
  readonly ranks: RankRanges;
  /** Under `--record-environment`, commands and variables are recorded as they are. */
  readonly keepsSecrets?: boolean;
  /** If the launcher is a rank, the pid of what started the ranks on its host. */
  readonly starter?: number;
}

/** The real ranks below one task of a job. */
export interface Workers {
  /** How many workers the whole job has. */
  readonly size: number;
  readonly ranks: RankRanges;
}

/** A rank's place in its job. */
export interface JobPlace {
  readonly rank: number;
  /** 0 if the launcher does not tell. */
  readonly size: number;
  /** Set if this is a task that starts the real ranks. `rank` and `size` then count tasks, and `expected` workers. */
  readonly workers?: Workers;
  /** The job's id, which all its ranks share. Jobs whose launcher sets no id all have the same one. */
  readonly id: string;
  /** The pid that started the ranks on this host. It is set only where `id` cannot tell jobs apart. */
  readonly starter?: number;
  /** The ranks that should have a trace. Absent if the file does not tell. */
  readonly expected?: RankRanges;
  /** The ranks that ran and recorded nothing, if there are any. */
  readonly idle?: RankRanges;
}

/** A rank, with where and when it ran. */
export interface JobMember extends JobPlace {
  readonly run?: string;
  readonly host: string;
  /** In Unix time, or 0 if it is not known. */
  readonly fromMs: number;
  readonly toMs: number;
}

/** A rank that ended badly, at the time `toMs`. Two jobs that ran below one rocprof-ts have different `id`s. */
export interface Death extends Omit<JobMember, 'expected' | 'idle' | 'workers'> {
  /** 0 if no process of the rank was traced. */
  readonly pid: number;
  /** What became of it, as a predicate: `exited with status 1`. */
  readonly how: string;
  /**
   * `own`: it crashed, failed or gave up. `stopped`: it was asked to end. `killed`: its launcher sent SIGKILL.
   * `with-tracer`: rocprof-ts was ended too, so its end was not seen, and `toMs` may be early.
   */
  readonly cause: 'own' | 'stopped' | 'killed' | 'with-tracer';
  /** The ranges, call and kernel that it was in. */
  readonly activity?: string;
}

/** The machine id and `uname`'s fields. */
export interface System {
  readonly machineId: string;
  readonly name: string;
  readonly release: string;
  readonly version: string;
  readonly hardware: string;
  readonly domain: string;
}

/** Who a process is: all that output names and metadata are made from. What is not known is empty, or 0. */
export interface Identity {
  readonly hostname: string;
  readonly pid: number;
  readonly parentPid: number;
  readonly groupId: number;
  readonly sessionId: number;
  /** How many children its parent had when it began. */
  readonly siblings: number;
  readonly command: readonly string[];
  readonly cwd: string;
  /** Only the variables that the run asked to keep. */
  readonly environment: Readonly<Record<string, string>>;
}

export interface Process extends Identity, Code {
  /** The `CLOCK_BOOTTIME` that all times of this process count from. No time is negative. */
  readonly originNs: bigint;
  readonly startNs: number;
  readonly endNs: number;
  readonly fate: Fate;
  readonly operations: readonly Operation[];
  /** The machine's CPUs and GPUs, by logical node id, whether or not the process could use them. */
  readonly agents: readonly Agent[];
  readonly givenNames?: GivenNames;
  readonly names: Names;
  /** Set if call stacks were recorded. */
  readonly stacks?: Stacks;
  /** The ids of the threads that have records, ascending. */
  readonly threads: readonly number[];
  /** Records per domain; a domain without records is absent. */
  readonly counts: ReadonlyMap<Domain, number>;
  /** For each traced table that is longer than ours, the functions beyond. Whether any was called is not known. */
  readonly newerFunctions?: readonly { readonly domain: Domain; readonly count: number }[];
  /** Calls, ranges, kernels and copies that never ended, by thread and then oldest first. No table holds them. */
  readonly unfinished: readonly UnfinishedCall[];
  /** The steps of a process that was cut. They are stored because the remaining records would give other times. */
  readonly keptSteps?: KeptSteps;
  /** The statistics of a domain, if an index has them. A view that changes the records must override this. */
  talliesOf?(domain: Domain): Tallies | undefined;
  /** A table's records, or only those of `domains`. In a capture, those of one thread come as they ended. */
  read<T extends Table>(table: T, domains?: readonly Domain[]): Iterable<Batch<T>>;
}

export interface UnfinishedCall {
  readonly operation: Operation;
  readonly name: string;
  /** For a kernel or copy, the message of the innermost range that was pushed when it was launched. */
  readonly rangeName?: string;
  readonly thread: number;
  readonly correlation: number;
  readonly startNs: number;
  /** Index into `Process.stacks`. */
  readonly stack?: number;
}

export interface Problem {
  readonly kind:
    | 'dropped'
    | 'damaged'
    | 'cut'
    | 'unhooked'
    | 'unseen'
    | 'unnamed'
    | 'killed'
    | 'running'
    | 'unfollowed'
    | 'unfinished'
    | 'ranks'
    | 'absent'
    | 'miscounted'
    | 'untraced';
  /** One sentence for the user: the cause and, if there is one, the cure. */
  readonly message: string;
  readonly pid?: number;
}

export function recordCount({ counts }: Process): number {
  return [...counts.values()].reduce((sum, count) => sum + count, 0);
}

/** Whether it has a record, even one that never finished. */
export function hasWorked({ counts, unfinished }: Process): boolean {
  return counts.size > 0 || unfinished.length > 0;
}

export function processesWithRecords({ processes }: Trace): Process[] {
  return processes.filter(({ counts }) => counts.size > 0);
}

/** Whether it has records that only other tools make. */
export function hasReadOnlyDomains({ counts }: Process): boolean {
  return [...counts.keys()].some((domain) => !TRACED_DOMAINS.includes(domain));
}

/** Whether the process used HIP. If HIP's calls were not traced, the code that HIP loads shows it. */
export function startedHip({ counts, hostFunctions, kernels }: Process): boolean {
  if (counts.has('HIP_API') || hostFunctions.size > 0) return true;
  return [...kernels.values()].some(({ symbol }) => symbol.startsWith('__amd_rocclr_'));
}
