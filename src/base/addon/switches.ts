// What turns recording on and off during a run. docs/choosing.md says how the switches combine.

/** Wait, then record, so many times; 0 is for ever. */
export interface Period {
  readonly delayNs: number;
  readonly durationNs: number;
  readonly repeats: number;
}

/** Occurrences of a roctx range, counted from 1 in each process. */
export interface CaptureRange {
  readonly name: string;
  readonly first: number;
  readonly last?: number;
}

/** What `SwitchRules::range` holds. */
export const MAX_RANGE_NAME_BYTES = 1023;

export interface Switches {
  /** Nothing is recorded until the process resumes. */
  readonly startsPaused: boolean;
  /** Each resume needs a pause of its own. */
  readonly countsResumes: boolean;
  /** `roctracer_start` and `roctracer_stop` resume and pause too. */
  readonly obeysRoctracer: boolean;
  readonly range?: CaptureRange;
  readonly periods: readonly Period[];
}

export const NO_SWITCHES: Switches = {
  startsPaused: false,
  countsResumes: false,
  obeysRoctracer: false,
  periods: [],
};

/** One delay and its window, in `CLOCK_BOOTTIME`. */
export type Cycle = readonly [
  began: bigint,
  opening: bigint,
  opened: bigint,
  closing: bigint,
  closed: bigint,
];

/** What the switches did. */
export interface SwitchCounts {
  /** Whether any process paused, or resumed. */
  readonly paused: boolean;
  readonly resumed: boolean;
  /** Whether any process ran untraced for its rank. */
  readonly leftOutRank?: boolean;
  /** How often the capture range occurred, in the process where it did most. */
  readonly occurrences: number;
  readonly cycles: readonly Cycle[];
}

/** As in rocprofv3, a program that selects its regions overrides the periods. */
export function inEffect(switches: Switches = NO_SWITCHES): Switches {
  return switches.startsPaused ? { ...switches, periods: [] } : switches;
}
