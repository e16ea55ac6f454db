// The readers turn JSON, CSV and rocpd files into traces. `inputs/find.ts` sorts files by format, each format's
// `Reader` parses them, and a `ProcessBuilder` puts their records into the store.
import { UserError } from '../../base/errors';
import type { Operation } from '../../model/operation';
import type { Trace } from '../../model/trace';
import type { BlockFile } from '../../store/blocks';

/** A moment of one thread. It tells cheaply whether a file repeats a trace that is open already. */
export interface TraceFingerprint {
  readonly hostname?: string;
  readonly thread?: number;
  readonly atNs: bigint;
  /** A record starts then, and nothing else tells whose it is. */
  readonly isRecord?: true;
}

/** What a caller will look at, of the things that take long to read. A capture gives them all anyway. */
export interface Needs {
  /** Whether it needs the arguments of this function's calls. Without this member, it needs those of all. */
  readonly argumentsOf?: (operation: Operation) => boolean;
  /** False if it needs no record's ancestor, call, range or stack, and no thread or time of submission of GPU work. */
  readonly causes?: boolean;
  /** False if, of those, it needs no call's ancestor. */
  readonly ancestors?: boolean;
  /** True if the graphs that an input does not name are to be worked out from the calls that launched them. */
  readonly graphs?: boolean;
}

/** What the readers of one command share. */
export interface Reading {
  readonly file: BlockFile;
  readonly tmpFolder: string;
  readonly needs: Needs;
  /** Tells the user what was passed over. The same text is said once. */
  note(text: string): void;
  /** Tells of the records of one process that were left out for their times. */
  leftOut(records: Impossible): void;
}

export interface Impossible {
  readonly count: number;
  /** The name of the first, and what is wrong with it. */
  readonly first: string;
}

/** A file is whole, and is no trace. In a folder, it is a stray and not a damaged part of the run. */
export class NoTrace extends UserError {}

/** Reads one format. It is given one file, or the CSV files that share a prefix. */
export interface Reader {
  fingerprint(paths: readonly string[]): Promise<TraceFingerprint | undefined>;
  /** More than one trace if the file was merged. */
  read(paths: readonly string[], reading: Reading): Promise<Trace[]>;
}
