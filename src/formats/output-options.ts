import type { OutputFiles } from '../base/files/output-files';
import type { AgentIndex } from '../model/agent';
import type { Domain } from '../model/operation';
import type { Process, Trace } from '../model/trace';
import type { KernelFilter } from '../model/views/kernel-filter';
import type { KernelNaming } from '../model/views/kernel-names';

export const SUMMARY_UNITS = ['sec', 'msec', 'usec', 'nsec'] as const;

export interface SummaryOptions {
  /** One table of all domains. */
  readonly all: boolean;
  readonly perDomain: boolean;
  /** A table for each regular expression, of the domains whose whole name it matches. */
  readonly groups: readonly string[];
  readonly unit: (typeof SUMMARY_UNITS)[number];
  /** `stderr`, `stdout`, or the name of a file. */
  readonly file: string;
}

export function wantsSummary({ all, perDomain, groups }: SummaryOptions): boolean {
  return all || perDomain || groups.length > 0;
}

/** What to make of a trace. Plain data, as it is sent to worker threads. */
export interface OutputOptions {
  /** `-d` and `-o` as given, with their placeholders. */
  readonly directory: string;
  readonly file: string;
  /** Keys of the registry. */
  readonly formats: ReadonlySet<string>;
  readonly stats: boolean;
  readonly summary: SummaryOptions;
  readonly outputConfig: boolean;
  readonly agentIndex: AgentIndex;
  readonly kernelNames: KernelNaming;
  readonly kernelFilter?: KernelFilter;
  readonly groupByQueue: boolean;
  readonly allocationsOnly: boolean;
  /** `--minimum-output-data`, in bytes. */
  readonly minimumBytes: number;
  /** `--merge`: each format that can be merged is one file for all processes. */
  readonly merge?: boolean;
  /** Set by `query`: its statement. The database then gets only the rows that this can read. */
  readonly query?: string;
  /** `--step-range`, which only `convert` takes. */
  readonly stepRange?: string;
  /** `--tmp-dir`, if given. */
  readonly tmpDirectory?: string;
}

/** Where one process's files go. */
export interface Destination {
  /** `-d` and `-o`, expanded. */
  readonly directory: string;
  readonly file: string;
  /** The directory and the file, joined. */
  readonly prefix: string;
}

/** For each domain, where its pieces of text begin and end in a file. */
export type PrintedRanges = Readonly<Partial<Record<Domain, readonly (readonly [number, number])[]>>>;

/** The CSV rows of a process's calls, as they were printed while the program ran. */
export interface PrintedCalls {
  readonly fd: number;
  readonly ranges: PrintedRanges;
}

export interface WriteContext {
  readonly options: OutputOptions;
  readonly trace: Trace;
  readonly destination: Destination;
  /** An existing folder, for what a writer cannot hold in memory. */
  readonly tmpFolder: string;
  readonly printed?: PrintedCalls;
  /** The process as the trace has it, before the options named its kernels and filtered its records. */
  readonly unfiltered?: Process;
}

/**
 * Writes one format for one process, whose kernels already have their display names. The progress bar
 * takes each record to be read once.
 */
export type Writer = (process: Process, files: OutputFiles, context: WriteContext) => void;

/** One process of a file that can hold several. */
export interface Member {
  readonly process: Process;
  /** The trace that it came from. */
  readonly trace: Trace;
  /** Only in a merged file: its host and rank, in words. */
  readonly label?: string;
}

/** `Writer` for several processes, which are on one clock. `basis` says how they got there. */
export type MergeWriter = (
  members: readonly Member[],
  files: OutputFiles,
  context: WriteContext,
  basis?: string,
) => void;

export function alone(write: MergeWriter): Writer {
  return (process, files, context) => write([{ process, trace: context.trace }], files, context);
}

/** The most text that is printed while the program runs. */
export const MOST_BYTES_AHEAD: number = 256 << 20;
