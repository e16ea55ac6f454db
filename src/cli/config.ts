import type { Choices } from '../capture/choices';
import type { OutputOptions } from '../formats/options';
import type { RankRanges } from '../model/rank';
import type { Reporting } from './conclude';
import type { Source } from './tracing-flags';

/** One traced run. */
export interface Config {
  readonly command: readonly string[];
  readonly sources: ReadonlySet<Source>;
  readonly choices: Choices;
  readonly recordEnvironment: boolean;
  readonly ranks: RankRanges;
  /** Libraries that go first in the program's LD_PRELOAD. */
  readonly preload: readonly string[];
  readonly output: OutputOptions;
  readonly reporting: Reporting;
}
