// What `report --json` prints, and `diff` reads back. schemas/report.schema.json describes it for users.
// Null is unknown: the input does not tell.

import type { Excerpt } from '../analysis/excerpts/excerpts';
import type {
  CollectiveTime,
  CopyTiming,
  Curves,
  Device,
  FamilyTime,
  GraphTime,
  GroupTiming,
  Histogram,
  KernelTiming,
  OperatorTime,
  Timing,
  Utilisation,
} from '../analysis/figures';
import type { Part } from '../analysis/gpu/parts';
import type { JobPhase } from '../analysis/job/phases';
import type { Line } from '../analysis/lines/sites';
import type { LineTime, StackWork } from '../analysis/lines/stack-time';
import type { Verdict } from '../model/outcome/verdict';

export const REPORT_FORMAT = 'rocprof-ts-report';
export const REPORT_VERSION = 1;

interface GpuUse extends Device {
  readonly product: string | null;
  readonly span_ns: number;
  readonly busy_ns: number;
  readonly idle_ns: number;
  readonly kernel_ns: number | null;
  readonly copy_ns: number | null;
  readonly collective_ns: number | null;
}

interface MemoryUse extends Device {
  readonly peak_bytes: number;
  readonly leaked_bytes: number | null;
}

export interface Failure {
  readonly name: string;
  readonly calls: number;
  readonly total_ns: number;
  /** The functions that failed, from the most frequent. */
  readonly functions: readonly string[];
}

export interface Finding {
  readonly rule: string;
  /** Only in `late-rank`: the rank that held the others up. Null if the input tells no ranks. */
  readonly rank?: number | null;
  /** The most that mending it could gain. Null if it is no matter of time. */
  readonly at_stake_ns: number | null;
  readonly evidence: string;
  readonly next_step: string;
  /** The line with the most at stake, and the caller that has most of that. Only with call stacks. */
  readonly line?: Line & { readonly caller?: Line };
}

/** The four parts of a time, which add up to it. Copies that were not traced count as idle. */
export type PartTimes = { readonly [P in Part as `${P}_ns`]: number };

/** One step of one process. */
export interface StepFigures {
  /** Counted from 1, warm-up steps too. */
  readonly index: number;
  readonly ns: number;
  /** Which of `Report.processes` made it. */
  readonly process: number;
  readonly parts: PartTimes | null;
}

export interface PhaseFigures {
  /** Null if its steps were found from the kernels. */
  readonly range: string | null;
  /** The most steps of any one process, including warm-up. */
  readonly count: number;
  /** This and all other times are of the steps after warm-up, of all the processes that have the phase. */
  readonly median_ns: number;
}

export interface Steps extends PhaseFigures {
  readonly min_ns: number;
  readonly p5_ns: number;
  readonly p25_ns: number;
  readonly p75_ns: number;
  readonly max_ns: number;
  /** How many of the first steps are warm-up. */
  readonly warm_up: number;
  /** The parts of a typical step, which add up to `median_ns`. Null if the GPUs' busy time is unknown. */
  readonly parts: PartTimes | null;
  readonly slowest: StepFigures & {
    readonly held_by: string | null;
    /** Set if it only waited for another of `Report.processes`. */
    readonly waited_for?: number;
  };
  readonly other_phases: readonly PhaseFigures[];
}

/** Each time is the mean over the processes that do the work. */
export interface SteadyState {
  /** Until the first step, or without steps until the first sustained work. */
  readonly start_up_ns: number;
  /** Set if the trace may begin in the midst of the run, so that `start_up_ns` is not the program's start-up. */
  readonly begins_late?: true;
  /** From the start of the first step to the steady state. */
  readonly warm_up_ns: number;
  readonly span_ns: number;
  /** From the last step to the end of the last GPU work. */
  readonly after_ns: number;
  readonly parts: PartTimes | null;
  /** The idle time, if every launch had the median gap before it. */
  readonly even_idle_ns: number;
  /** Set if processes share a GPU. One's idle time may then be another's work. */
  readonly shares_gpus?: true;
  /** Set if the host spent most of the idle time waiting too, for something that the trace may not show. */
  readonly host_waits?: true;
}

/** One rank's steady state. Those of its four parts that are known add up to the span. */
export interface RankFigures {
  readonly rank: number;
  /** Counted from 0. */
  readonly run: number;
  /** Which of `Report.processes` it is. Null if it ran and recorded nothing. */
  readonly process: number | null;
  /** How many GPUs it gave work to. */
  readonly gpus: number | null;
  readonly span_ns: number | null;
  readonly compute_ns: number | null;
  /**
   * Its time in MPI and RCCL with no compute beside it. What the quickest rank spent there too is communication, and
   * the rest is waiting.
   */
  readonly communication_ns: number | null;
  readonly waiting_ns: number | null;
  /** Copies, the host's own work, and the parts that are unknown. */
  readonly other_ns: number | null;
}

export interface Report {
  readonly format: typeof REPORT_FORMAT;
  readonly version: number;
  readonly complete: boolean | null;
  /** Only if ranks of a job ended badly. */
  readonly died?: Verdict['died'];
  readonly problems: readonly string[];
  /** Only if the program or one of its workers exited with an error. */
  readonly failed?: readonly string[];
  /** Only with call stacks: the work and calls that never ended, and their lines. */
  readonly unfinished?: readonly string[];
  /** As in the verdict. A baseline of the first release tells neither. */
  readonly filtered?: readonly string[];
  readonly overwritten?: Verdict['overwritten'];
  /** Only if the program waited for the collector long enough to matter. */
  readonly held_up_ns?: number;
  /** Only if a run has several clocks. */
  readonly clocks?: ClockReport;
  /** The input has no timeline. Quantiles are then NaN, or null in JSON, and so are the totals of one that only counts. */
  readonly totals_only?: true;
  /** What the input does not tell, in a few words each. */
  readonly unknown: readonly string[];
  readonly runs: number;
  readonly records: number;
  readonly processes: readonly {
    readonly hostname: string | null;
    readonly pid: number | null;
    readonly rank: number | null;
    readonly command: readonly string[] | null;
    readonly kernel_ns: number | null;
  }[];
  /** Only for a job of several ranks. */
  readonly ranks?: readonly RankFigures[];
  readonly gpus: readonly GpuUse[] | null;
  /** The main phase's steps, or null without any. The first release lacks this field and the next. */
  readonly steps?: Steps | null;
  readonly steady?: SteadyState | null;
  /** Each list of timings has the largest total first. */
  readonly kernels: readonly KernelTiming[] | null;
  readonly families?: readonly FamilyTime[] | null;
  /** Each only for a trace that has some. */
  readonly collectives?: readonly CollectiveTime[];
  readonly graphs?: readonly GraphTime[];
  /** Only for a trace that has operators. The most GPU time is first. */
  readonly operators?: readonly OperatorTime[];
  /** Only for a trace with call stacks: GPU time by the user's own line, and why frames or lines are missing. */
  readonly lines?: readonly LineTime[];
  readonly stack_notes?: readonly string[];
  readonly calls: readonly (Timing & { readonly domain: string })[] | null;
  readonly ranges: readonly (GroupTiming & { readonly gpu_ns: number | null })[] | null;
  readonly copies: readonly CopyTiming[] | null;
  /** The same copies by what made them, for `diff`. The first release lacks these three; see common-ground.ts. */
  readonly engine_copies?: readonly CopyTiming[] | null;
  readonly kernel_copies?: CopyTiming | null;
  readonly copy_kernels?: readonly GroupTiming[];
  readonly launch_latency: Omit<Timing, 'name' | 'total_ns'> | null;
  readonly memory: readonly MemoryUse[] | null;
  readonly errors: readonly Failure[] | null;
  readonly findings: readonly Finding[];
}

/** What only the HTML page shows. */
export interface Charts {
  readonly steps?: JobPhase;
  readonly utilisation: Utilisation;
  readonly excerpts: readonly Excerpt[];
  /** The processes in the whole input. The excerpts may show fewer. */
  readonly processCount: number;
  readonly memory: Curves;
  /** Only with call stacks. */
  readonly stacks?: readonly StackWork[];
  readonly histograms: readonly Histogram[];
}

export interface ClockReport {
  /** What the common clock rests on, in sentences. */
  readonly basis: string;
  /** The most by which times of two hosts can be off. Null if nothing bounds that. */
  readonly error_ns: number | null;
  /** The bounds hold if each drift varies by less than this. */
  readonly wander_ppm: number | null;
  /** Each run's reference comes first. */
  readonly hosts: readonly {
    readonly hostname: string | null;
    readonly ranks: readonly number[];
    readonly aligned_by: 'reference' | 'exchanges' | 'wall clock' | 'start';
    /** How far its clock was ahead of the reference when its first process began, and how much faster it ran. */
    readonly offset_ns: number;
    readonly drift_ppm: number;
    /** The most that it can differ from the reference. */
    readonly error_ns: number | null;
  }[];
}
