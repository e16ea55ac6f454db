// The figures that the analysis hands to a report. Those in snake case go into its JSON as they are.
import type { Parts } from './parts';

export interface Timing {
  readonly name: string;
  readonly calls: number;
  readonly total_ns: number;
  readonly p25_ns: number;
  readonly median_ns: number;
  readonly p75_ns: number;
  readonly p99_ns: number;
}

/** Of a range or kernel, or of several whose names differ only in numbers. */
export interface GroupTiming extends Timing {
  /** Set on a kernel that goes by the name of its range. */
  readonly renamed?: true;
  /** Set on the row that sums up all that a long table does not list. */
  readonly rest?: true;
}

export interface CopyTiming extends Timing {
  readonly bytes: number | null;
  readonly bytes_per_second: number | null;
}

/** The GPU work that one operator launched itself, for one set of input shapes. */
export interface OperatorTime {
  readonly name: string;
  /** JSON, with a list of sizes for each input. Null if shapes were not recorded. */
  readonly input_shapes: string | null;
  /** Those that launched any. */
  readonly calls: number;
  /** Kernels, copies and fills. */
  readonly launches: number;
  readonly gpu_ns: number;
  readonly rest?: true;
}

/** A CPU or GPU. */
export interface Device {
  readonly hostname: string | null;
  readonly name: string;
}

/** Values at equal steps of time, from `startNs` after the trace's beginning. */
export interface Curves {
  readonly startNs: number;
  readonly stepNs: number;
  readonly lines: readonly { readonly device: Device; readonly values: readonly number[] }[];
}

/** Each GPU's busy share of each step of time, and the shares of the four parts, which add up to 1. */
export interface Utilisation extends Curves {
  readonly lines: readonly (Curves['lines'][number] & { readonly parts: Parts<readonly number[]> })[];
}

/** The bins' edges grow by a constant factor, from `minNs` to `maxNs`. */
export interface Histogram {
  readonly name: string;
  readonly minNs: number;
  readonly maxNs: number;
  readonly counts: readonly number[];
}

export const CURVE_STEPS = 400;
