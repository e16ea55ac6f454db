// What `report --json` prints, and `diff` reads back. schemas/report.schema.json describes it for users.
// Null is unknown: the input does not tell.
import type {
  CopyTiming,
  Curves,
  Device,
  GroupTiming,
  Histogram,
  OperatorTime,
  Timing,
} from '../analysis/figures';
import type { Verdict } from '../model/verdict';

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
  /** The one that failed most often is first. */
  readonly functions: readonly string[];
}

export interface Finding {
  readonly rule: string;
  /** The most that mending it could gain. Null if it is no matter of time. */
  readonly at_stake_ns: number | null;
  readonly evidence: string;
  readonly next_step: string;
}

export interface Report {
  readonly format: typeof REPORT_FORMAT;
  readonly version: number;
  readonly complete: boolean | null;
  readonly problems: readonly string[];
  /** As in the verdict. A baseline of the first release tells neither. */
  readonly filtered?: readonly string[];
  readonly overwritten?: Verdict['overwritten'];
  /** Only if the program waited for the collector long enough to matter. */
  readonly held_up_ns?: number;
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
  readonly gpus: readonly GpuUse[] | null;
  /** Each list of timings has the largest total first. */
  readonly kernels: readonly GroupTiming[] | null;
  /** Only for a trace that has operators. The most GPU time is first. */
  readonly operators?: readonly OperatorTime[];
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
  readonly utilisation: Curves;
  readonly memory: Curves;
  readonly histograms: readonly Histogram[];
}
