// Takes the run files, and the leftovers that they tell of, out of the files that a reader was given.
import { counted } from '../../base/text/text';
import { RUN_FILE, type RunFile, readRunFile } from './file';
import { absolutePrefix, Leftovers } from './leftovers';

interface SortedOut<File> {
  /** Those that are to be read. */
  readonly files: readonly File[];
  readonly leftovers: Leftovers;
  readonly emptyRuns: readonly RunFile[];
  readonly notes: readonly string[];
}

/** A leftover is still read if it is `named`, unless run files are too, as by a shell's `DIR/*`. */
export function sortOut<File extends { readonly path: string }>(
  all: readonly File[],
  named: readonly string[],
): SortedOut<File> {
  const isRunFile = (path: string): boolean => path.endsWith(RUN_FILE);
  const runFiles = new Map<string, RunFile>();
  const notes: string[] = [];
  for (const { path } of all.filter(({ path }) => isRunFile(path))) {
    const prefix = path.slice(0, -RUN_FILE.length);
    const file = readRunFile(prefix);
    if (file) runFiles.set(absolutePrefix(prefix), file);
    else notes.push(`${path} is damaged, or of a later release, and is passed over.`);
  }
  const leftovers = new Leftovers(runFiles);
  const wanted = new Set(named.some(isRunFile) ? [] : named.map(absolutePrefix));
  const others = all.filter(({ path }) => !isRunFile(path));
  const passed = new Set(
    others.filter(({ path }) => !wanted.has(absolutePrefix(path)) && leftovers.has(path)),
  );
  const [first] = passed;
  if (first) {
    const more = passed.size > 1 ? ` and ${counted(passed.size - 1, 'more file')}` : '';
    notes.push(`an earlier run under the same name left ${first.path}${more}: passed over, unless named.`);
  }
  const emptyRuns = [...runFiles]
    .filter(
      ([prefix, { files }]) =>
        !leftovers.outdated.has(prefix) && Object.keys(files).every((ending) => ending === '_config.json'),
    )
    .map(([, file]) => file);
  return { files: others.filter((file) => !passed.has(file)), leftovers, emptyRuns, notes };
}
