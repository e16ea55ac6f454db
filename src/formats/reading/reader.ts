import type { Trace } from '../../model/trace';
import type { Reading } from './builder';

/** A moment of one thread. It tells cheaply whether a file repeats a trace that is open already. */
export interface Glimpse {
  readonly hostname?: string;
  readonly thread?: number;
  readonly atNs: bigint;
}

/** Reads one format. It is given one file, or the CSV files that share a prefix. */
export interface Reader {
  glimpse(paths: readonly string[]): Promise<Glimpse | undefined>;
  /** More than one trace if the file was merged. */
  read(paths: readonly string[], reading: Reading): Promise<Trace[]>;
}
