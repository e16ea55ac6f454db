// Takes the run files, and the leftovers that they tell of, out of the files that a reader was given.
import { counted } from '../../base/text/text';
import { RUN_FILE, type RunFile, readRunFile, runFilesBeside } from './file';
import { absolutePrefix, Leftovers } from './leftovers';

interface Listed {
  readonly path: string;
  readonly isNamed: boolean;
}

interface SortedOut<File> {
  /** Those that are to be read. */
  readonly files: readonly File[];
  /** Whether those are leftovers. */
  readonly isOutdated: boolean;
  readonly emptyRuns: readonly RunFile[];
  readonly notes: readonly string[];
}

/** Leftovers are read only if they are named alone: a shell's `*.capture` names them among the last run's files. */
export function sortOut<File extends Listed>(all: readonly File[]): SortedOut<File> {
  const isRunFile = ({ path }: Listed): boolean => path.endsWith(RUN_FILE);
  const prefixOf = (path: string): string => absolutePrefix(path.slice(0, -RUN_FILE.length));
  const given = new Map(all.filter(isRunFile).map(({ path }) => [prefixOf(path), path]));
  const others = all.filter((file) => !isRunFile(file));
  const beside = runFilesBeside(others.flatMap(({ path, isNamed }) => (isNamed ? path : [])));
  const runFiles = new Map<string, RunFile>();
  const notes: string[] = [];
  for (const [prefix, path] of new Map([...beside.map((it) => [prefixOf(it), it] as const), ...given])) {
    const file = readRunFile(prefix);
    if (file) runFiles.set(prefix, file);
    else notes.push(`${path} is damaged, or of a later release, and is passed over.`);
  }
  const leftovers = new Leftovers(runFiles);
  const left = new Set(others.filter(({ path }) => leftovers.has(path)));
  const isOutdated = left.size > 0 && all.every((file) => file.isNamed && left.has(file));
  const [first] = left;
  if (first) {
    const more = left.size > 1 ? ` and ${counted(left.size - 1, 'more file')}` : '';
    const fate = isOutdated ? 'this is not the last run' : 'passed over, unless named alone';
    notes.push(`an earlier run under the same name left ${first.path}${more}: ${fate}.`);
  }
  const emptyRuns = [...runFiles]
    .filter(([prefix]) => given.has(prefix) && !leftovers.outdated.has(prefix))
    .map(([, file]) => file)
    .filter(({ files }) => Object.keys(files).every((ending) => ending === '_config.json'));
  return { files: others.filter((file) => isOutdated || !left.has(file)), isOutdated, emptyRuns, notes };
}
