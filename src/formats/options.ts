import type { OutputFiles } from '../io/output-files';
import type { AgentIndex } from '../model/agent';
import type { KernelFilter } from '../model/kernel-filter';
import type { KernelNaming } from '../model/kernel-names';
import type { Process, Trace } from '../model/trace';

/** The values of `-f`. */
export const FORMATS = [
  'csv',
  'json',
  'pftrace',
  'otf2',
  'rocpd',
  'chrome',
  'legacy-stats',
  'capture',
] as const;
export type Format = (typeof FORMATS)[number];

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
  readonly formats: ReadonlySet<Format>;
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
  /** `--tmp-dir`, if given. */
  readonly tmpDirectory?: string;
}

/** Where one process's files go. */
export interface Destination {
  /** `-d` and `-o`, expanded. */
  readonly directory: string;
  readonly file: string;
  /** The two joined. */
  readonly prefix: string;
}

export interface WriteContext {
  readonly options: OutputOptions;
  readonly trace: Trace;
  readonly destination: Destination;
  /** For what a writer cannot hold in memory. It exists. */
  readonly tmpFolder: string;
}

/**
 * Writes one format for one process, whose kernels already have their display names. The progress bar
 * takes each record to be read once.
 */
export type Writer = (process: Process, files: OutputFiles, context: WriteContext) => void;
