/** What a writer is given beside its process, for tests that call one directly. */
import { join } from 'node:path';
import type { OutputOptions, WriteContext } from '../../../src/formats/output-options';
import type { Trace } from '../../../src/model/trace';

/** The options of a run without output flags, and with no format chosen. */
export function defaultOptions(overrides: Partial<OutputOptions> = {}): OutputOptions {
  return {
    directory: '.',
    file: 'run',
    formats: new Set(),
    stats: false,
    summary: { all: false, perDomain: false, groups: [], unit: 'nsec', file: 'stderr' },
    outputConfig: false,
    agentIndex: 'relative',
    kernelNames: { mangled: false, truncate: false, rename: false },
    groupByQueue: false,
    allocationsOnly: false,
    minimumBytes: 0,
    ...overrides,
  };
}

/** For files named `<folder>/run_*`. Give the writer `new OutputFiles(context.destination.prefix)`. */
export function writeContext(
  trace: Trace,
  folder: string,
  overrides: Partial<OutputOptions> = {},
): WriteContext {
  const options = defaultOptions({ directory: folder, ...overrides });
  const { directory, file } = options;
  return {
    options,
    trace,
    destination: { directory, file, prefix: join(directory, file) },
    tmpFolder: folder,
  };
}
