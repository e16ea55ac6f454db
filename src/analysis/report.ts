// What `report --json` prints, and `diff` reads back. schemas/report.schema.json describes it for users.
// Null is unknown: the input does not tell.

export const REPORT_FORMAT = 'rocprof-ts-report';
export const REPORT_VERSION = 1;

export interface Timing {
  readonly name: string;
  readonly calls: number;
  readonly total_ns: number;
  readonly p25_ns: number;
  readonly median_ns: number;
  readonly p75_ns: number;
  readonly p99_ns: number;
}

/** A CPU or GPU. */
export interface Device {
  readonly hostname: string | null;
  readonly name: string;
}

export interface GpuUse extends Device {
  readonly product: string | null;
  readonly span_ns: number;
  readonly busy_ns: number;
  readonly idle_ns: number;
  readonly kernel_ns: number | null;
  readonly copy_ns: number | null;
  readonly collective_ns: number | null;
}

export interface MemoryUse extends Device {
  readonly peak_bytes: number;
  readonly leaked_bytes: number | null;
}

export interface CopyTiming extends Timing {
  readonly bytes: number | null;
  readonly bytes_per_second: number | null;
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
  readonly kernels: readonly Timing[] | null;
  readonly calls: readonly (Timing & { readonly domain: string })[] | null;
  readonly ranges: readonly (Timing & { readonly gpu_ns: number | null })[] | null;
  readonly copies: readonly CopyTiming[] | null;
  /** The same copies by what made them, for `diff`. The first release lacks these three; see common-ground.ts. */
  readonly engine_copies?: readonly CopyTiming[] | null;
  readonly kernel_copies?: CopyTiming | null;
  readonly copy_kernels?: readonly Timing[];
  readonly launch_latency: Omit<Timing, 'name' | 'total_ns'> | null;
  readonly memory: readonly MemoryUse[] | null;
  readonly errors: readonly Failure[] | null;
  readonly findings: readonly Finding[];
}

/** Values at equal steps of time, from `startNs` after the trace's beginning. */
export interface Curves {
  readonly startNs: number;
  readonly stepNs: number;
  readonly lines: readonly { readonly device: Device; readonly values: readonly number[] }[];
}

/** The bins' edges grow by a constant factor, from `minNs` to `maxNs`. */
export interface Histogram {
  readonly name: string;
  readonly minNs: number;
  readonly maxNs: number;
  readonly counts: readonly number[];
}

/** What only the HTML page shows. */
export interface Charts {
  readonly utilisation: Curves;
  readonly memory: Curves;
  readonly histograms: readonly Histogram[];
}

export const CURVE_STEPS = 400;
