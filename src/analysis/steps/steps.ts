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
  /** How many of the first steps are unlike the rest, and so no part of the steady state. */
  readonly warmUp: number;
}

export interface StepChoice {
  /** The name of the ranges that mark steps, in place of our own choice. */
  readonly range?: string;
}
