// The figures that the analysis hands to a report. Those in snake case go into its JSON as they are.
import type { Parts } from './gpu/parts';

export interface Timing {
  readonly name: string;
  readonly calls: number;
  readonly total_ns: number;
  readonly p25_ns: number;
  readonly median_ns: number;
  readonly p75_ns: number;
  readonly p99_ns: number;
}

/** The timing of a range or kernel, or of several whose names differ only in numbers. */
export interface GroupTiming extends Timing {
  /** Set on a kernel that goes by the name of its range. */
  readonly renamed?: true;
  /** Set on the row that sums up all that a long table does not list. */
  readonly rest?: true;
}

/**
 * Sampled launches of one kernel with one grid, which is a hash. `shapes` counts its places in the step, if their times
 * differ, and else is 1. `spread` is the deviation between repeats, as a share of the mean.
 */
export type Series = readonly [
  rank: number | null,
  grid: number,
  shapes: number,
  launches: number,
  meanNs: number,
  spread: number,
];

/** A kernel's timing. Baselines of the first release lack all the fields below. */
export interface KernelTiming extends GroupTiming {
  readonly short_name?: string;
  readonly family?: string;
  /** Its share of all kernels' time, from 0 to 1. */
  readonly share?: number;
  /** For `diff`: see noise/repeats.ts. */
  readonly series?: readonly Series[];
}

export interface FamilyTime {
  readonly name: string;
  readonly calls: number;
  readonly total_ns: number;
  /** Its share of all kernels' time, collectives included. */
  readonly share: number;
}

/** The kernels of one sort of collective, among one number of ranks. */
export interface CollectiveTime {
  readonly name: string;
  readonly ranks: number | null;
  readonly calls: number;
  readonly total_ns: number;
  readonly bytes: number | null;
  /** What rccl-tests call algorithm and bus bandwidth. */
  readonly bytes_per_second: number | null;
  readonly bus_bytes_per_second: number | null;
}

/** One executable graph of one process. */
export interface GraphTime {
  /** Null on the row that sums up all that a long table does not list. */
  readonly id: number | null;
  readonly pid: number | null;
  readonly rank: number | null;
  readonly launches: number;
  /** The kernels, copies and fills of one launch. */
  readonly nodes: number;
  readonly gpu_ns: number;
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
  /** How many calls of the operator launched any work. */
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
