// The steps of a process: the rounds of its main loop. All times are the process's own.

/** Steps of one sort, such as a server's decoding. Those of different phases may alternate, and never overlap. */
export interface Phase {
  /** The group of the ranges that mark its steps, such as `step N`. Null if they were found from the kernels. */
  readonly range: string | null;
  /** A step ends when its range and its last GPU work have both ended, and begins where the one before ended. */
  readonly starts: Float64Array;
  readonly ends: Float64Array;
  /** When the host began and ceased to launch each step's work. It may run far ahead of the GPU. */
  readonly launchStarts: Float64Array;
  readonly launchEnds: Float64Array;
  /** When the GPU began and ended each step's work: Infinity and 0 for a step with none. A cut does not keep them. */
  readonly workStarts?: Float64Array;
  readonly workEnds?: Float64Array;
  /** How many of the first steps are unlike the rest, and so no part of the steady state. */
  readonly warmUp: number;
  /** How many earlier steps `--steps` cut away. */
  readonly skipped?: number;
}

/** What users call a step: its place in the whole trace, from 1. */
export const numberOf = ({ skipped = 0 }: Phase, index: number): number => skipped + index + 1;

export interface StepChoice {
  /** The name of the ranges that mark steps, in place of our own choice. */
  readonly range?: string;
}

/** A loop with more rounds is too fine to be the main one, and its steps would not fit in memory. */
export const MOST_STEPS = 500_000;

/** Where the host began and ended each step, before its GPU work is counted in. Both ascend. */
export interface Spans {
  readonly starts: number[];
  readonly ends: number[];
  /** For steps from ranges, the group of each. */
  readonly ranges?: string[];
}
