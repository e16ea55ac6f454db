// What `diff --json` prints. schemas/diff.schema.json describes it for users.
import type { Line } from '../../analysis/lines/sites';
import type { Finding, PartTimes } from '../report';
import type { Omissions } from './omissions';

export const SECTIONS = ['kernels', 'ranges', 'calls', 'copies'] as const;
export type Section = (typeof SECTIONS)[number];

/** What `max_slowdown` can hold to. Kernels include the families in which they changed name. */
export const TIMED = ['whole', ...SECTIONS] as const;
export type Timed = (typeof TIMED)[number];

/** As shares: 0.05 is 5%. Null sets no limit. */
export interface Limits {
  readonly max_slowdown: number | null;
  readonly max_count_increase: number | null;
  readonly slowdown_of: readonly Timed[];
}

/** The figures of one run, as the median over a side's runs. A time that is not known is NaN, or null in JSON. */
export interface Figures {
  readonly calls: number;
  readonly total_ns: number;
  readonly median_ns: number;
  readonly bytes?: number | null;
}

export interface Judged {
  readonly name: string;
  /** `unknown` if a side has only totals. */
  readonly status: 'slower' | 'faster' | 'same' | 'appeared' | 'vanished' | 'unknown';
  /** What the status and the limit go by. */
  readonly change: number | null;
  /** The largest change that would be put down to chance. */
  readonly noise: number | null;
}

/** For a kernel, `change` compares the same ranks and grids. For anything else, it compares medians. */
export interface Change extends Judged {
  readonly base: Figures | null;
  readonly new: Figures | null;
  readonly median_change: number | null;
  /** The time added to a step if the sides have the same steps, and else to a run. NaN if a total is not known. */
  readonly added_ns: number;
  /** The rank that changed most, which `change` is of. */
  readonly rank?: number;
  /**
   * Set where the medians cannot be compared: on a kernel whose launches differ in both number and sizes, which is held
   * to the limit with its family, and on a function that lost most of its calls and takes less time in all.
   */
  readonly other_work?: true;
  /** Set on a collective whose time includes its wait for other ranks. No limit holds it. */
  readonly waits_for_peers?: true;
  /** Set on a slower kernel if one line of NEW has most of its time. */
  readonly line?: Line;
}

export interface FamilyChange extends Judged {
  readonly vanished: readonly string[];
  readonly appeared: readonly string[];
  readonly base_ns: number;
  readonly added_ns: number;
}

export interface WholeFigures {
  readonly ns: number;
  /** Null for a span. */
  readonly steps: number | null;
  readonly parts: PartTimes | null;
}

export interface Whole extends Judged {
  readonly name: 'step' | 'span';
  readonly base: WholeFigures;
  readonly new: WholeFigures;
}

export interface OperatorChange {
  readonly name: string;
  readonly base_gpu_ns: number;
  readonly new_gpu_ns: number;
  readonly added_ns: number;
}

export interface Regression {
  readonly limit: 'max_slowdown' | 'max_count_increase';
  readonly section: Timed | 'families';
  readonly name: string;
}

export type Changes = Readonly<Record<Section, readonly Change[] | null>>;

export interface Comparison extends Changes {
  readonly format: 'rocprof-ts-diff';
  readonly version: 1;
  readonly passed: boolean;
  readonly limits: Limits;
  readonly runs: { readonly base: number; readonly new: number };
  readonly left_out: { readonly base: Omissions; readonly new: Omissions };
  readonly regressions: readonly Regression[];
  readonly whole: Whole | null;
  /**
   * The findings that most runs of NEW have, and that most runs of BASE lack or have with under half the time at stake.
   */
  readonly new_findings: readonly Finding[];
  readonly families: readonly FamilyChange[];
  /** Null unless every run has operators. */
  readonly operators: readonly OperatorChange[] | null;
  /** The highest peak among the GPUs, and among the CPUs. */
  readonly memory:
    | readonly { readonly name: string; readonly base_peak_bytes: number; readonly new_peak_bytes: number }[]
    | null;
}
