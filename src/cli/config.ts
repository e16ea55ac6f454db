import type { OutputOptions } from '../formats/options';
import type { Source } from './tracing-flags';

/** One traced run. */
export interface Config {
  readonly command: readonly string[];
  readonly sources: ReadonlySet<Source>;
  readonly recordEnvironment: boolean;
  readonly output: OutputOptions;
  readonly quiet: boolean;
}
