/** The columns of times that each step has. src/analysis/steps/steps.ts says what they mean. */
export const STEP_TIMES = ['starts', 'ends', 'launchStarts', 'launchEnds'] as const;

export type StepTimes = Readonly<Record<(typeof STEP_TIMES)[number], Float64Array>>;

/** The steps that a cut holds whole, as they were found in the whole trace. */
export interface KeptSteps extends StepTimes {
  /** How many steps came before them. */
  readonly skipped: number;
  /** What `--step-range` was, if it was given. */
  readonly choice?: string;
  readonly range: string | null;
  readonly warmUp: number;
}

export function stepTimes(columnOf: (name: keyof StepTimes) => Float64Array): StepTimes {
  return Object.fromEntries(STEP_TIMES.map((name) => [name, columnOf(name)])) as StepTimes;
}
