import { basename } from 'node:path';
import { DOMAINS, type Domain } from '../../model/domains';
import { stemOf } from '../rocprofv3/stem';

/** By the word before `_stats`. Legacy rocprof's kernels have none. */
const DOMAIN_OF_WORD = new Map<string, Domain | undefined>([
  ...DOMAINS.flatMap((domain) =>
    [domain, domain.replace(/_API$/, '')].map((word) => [word.toLowerCase(), domain] as const),
  ),
  ['kernel', 'KERNEL_DISPATCH'],
  ['copy', 'MEMORY_COPY'],
  ['domain', undefined],
]);
const ENDING = new RegExp(
  `(?:(?:^|[._])(${[...DOMAIN_OF_WORD.keys()].join('|')})_stats|(\\.)stats)\\.\\w+(?:\\.gz)?$`,
  'i',
);

/** What the name of a statistics file tells: the stem of its run's files, and what it sums up. */
export function statsNameOf(path: string): { stem: string; domain?: Domain } {
  const name = basename(path);
  const found = ENDING.exec(name);
  if (!found) return { stem: stemOf(path) };
  const domain = found[2] ? 'KERNEL_DISPATCH' : DOMAIN_OF_WORD.get(found[1].toLowerCase());
  return { stem: stemOf(`${name.slice(0, found.index)}.csv`), domain };
}
