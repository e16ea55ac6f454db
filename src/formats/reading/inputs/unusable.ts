// A file that cannot be used, among others that can, is either a stray or a damaged part of the run.
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Problem } from '../../../model/trace';
import { prefixOf } from '../../rocprofv3/stem';
import { RUN_FILE } from '../../run-file/file';

interface Files {
  readonly format: string;
  readonly paths: readonly string[];
}

export interface Unusable {
  readonly path: string;
  /** Why, in whole sentences that name the file. */
  readonly message: string;
  /** What it is known to be: another output of a run, or a trace that is damaged. */
  readonly sort?: 'output' | 'damaged';
}

/** What the files of a job's processes and ranks have in common. */
const patternOf = (path: string): string =>
  `${dirname(dirname(path))}/${basename(path).replace(/\.gz$/, '').replace(/\d+/g, '0')}`;

/** Notes each file, and returns a problem for each that may hold records which the `read` inputs lack. */
export function judgeUnusable(
  unusable: readonly Unusable[],
  read: readonly Files[],
  note: (text: string) => void,
): Problem[] {
  if (unusable.length === 0) return [];
  const prefixesOf = (inputs: readonly Files[]): Set<string> =>
    new Set(inputs.map(({ paths }) => prefixOf(paths[0])));
  const prefixes = prefixesOf(read);
  const wholePrefixes = prefixesOf(read.filter(({ format }) => format !== 'csv'));
  const patterns = new Set(read.flatMap(({ paths }) => paths.map(patternOf)));
  function isMissed({ path, sort }: Unusable): boolean {
    const prefix = prefixOf(path);
    // A CSV file holds one domain, so those beside it do not stand in for it.
    if (prefixes.has(prefix)) return /_(trace|stats)\.csv/i.test(path) && !wholePrefixes.has(prefix);
    return sort === 'damaged' || patterns.has(patternOf(path)) || existsSync(prefix + RUN_FILE);
  }
  const problems: Problem[] = [];
  for (const file of unusable.filter(({ sort }) => sort !== 'output')) {
    note(`passed over: ${file.message}`);
    if (isMissed(file))
      problems.push({
        kind: 'damaged',
        message: `${file.path} seems to be part of the run, and cannot be read.`,
      });
  }
  return problems;
}
