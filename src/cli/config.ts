import type { AgentIndex } from '../model/agent';
import type { KernelNaming } from '../model/kernel-names';
import type { OutputPattern } from './output-names';
import type { Source } from './tracing-flags';

export const FORMATS = ['csv', 'capture'] as const;
export type Format = (typeof FORMATS)[number];

/** What to make of a trace. */
export interface OutputConfig extends OutputPattern {
  readonly formats: ReadonlySet<Format>;
  readonly stats: boolean;
  readonly agentIndex: AgentIndex;
  readonly kernelNames: KernelNaming;
  readonly quiet: boolean;
}

/** One traced run. */
export interface Config {
  readonly command: readonly string[];
  readonly sources: ReadonlySet<Source>;
  /** Where the capture grows, if not in the output folder. */
  readonly tmpDirectory?: string;
  readonly output: OutputConfig;
}
