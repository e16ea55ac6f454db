import type { OutputOptions } from '../../formats/output-options';
import type { RankRanges } from '../../model/job/rank-ranges';
import type { Choices } from '../../record/choices';
import type { LogLevel, Reporting } from './reporting-flags';
import type { SessionOptions } from './session-flags';

/** One traced run. */
export interface Config {
  readonly command: readonly string[];
  /** The names of the sources, and `kokkos`. */
  readonly sources: ReadonlySet<string>;
  /** What is traced of OpenMP. */
  readonly omptTables: readonly string[];
  readonly choices: Choices;
  readonly session: SessionOptions;
  readonly callStacks: boolean;
  readonly recordEnvironment: boolean;
  readonly ranks: RankRanges;
  /** The variables that tell every process where to find its rank and the world size, if the user chose that. */
  readonly rankVariables: Readonly<Record<string, string>>;
  /** Libraries that go first in the program's LD_PRELOAD. */
  readonly preload: readonly string[];
  readonly output: OutputOptions;
  readonly reporting: Reporting;
  readonly logLevel?: LogLevel;
  /** Print the command, and run nothing. */
  readonly echo: boolean;
}
