import type { Domain } from './domains';
import type { Trace } from './trace';

/** How often something happened, and for how long in all. */
export interface Total {
  readonly domain: Domain;
  /** A copy's is its operation, such as `MEMORY_COPY_HOST_TO_DEVICE`. */
  readonly name: string;
  readonly calls: number;
  /** NaN if the input only counts. */
  readonly totalNs: number;
}

/** The contents of the files under one prefix that have totals but no timeline. */
export interface Totals {
  readonly rows: readonly Total[];
  /** What a run file says of their run. It has no records. */
  readonly run?: Trace;
}
