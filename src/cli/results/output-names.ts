import { resolve } from 'node:path';
import { ANY_RANK } from '../../formats/run-file/file';
import { hasPeers, rankOf } from '../../model/job/rank';
import type { Identity } from '../../model/trace';
import { expandPlaceholders, namesRank, replaceRanks } from './placeholders';

/** The values of `-d` and `-o`, with their placeholders. */
export interface OutputPattern {
  readonly directory: string;
  readonly file: string;
  /** Whether we extended the user's name. If so, an earlier run's files of that name are not replaced. */
  readonly isExtended?: boolean;
}

export const DEFAULT_FILE = '%hostname%/%pid%';

export function isDefaultName({ file }: OutputPattern): boolean {
  return file === DEFAULT_FILE;
}

/** What the prefixes of all the ranks and processes under `pattern` are made from. */
export function chosenName({ directory, file }: OutputPattern, who: Identity, launchTime: Date): string {
  const ofAny = (text: string): string => (rankOf(who.environment) ? replaceRanks(text, ANY_RANK) : text);
  return expandPrefix({ directory: ofAny(directory), file: ofAny(file) }, who, launchTime);
}

/**
 * A different `<directory>/<file>` for each process. A lone process gets rocprofv3's; others add as
 * much as it takes of `_rank<N>`, `_pid<P>` and a counter. `claim` says whether other launchers leave a
 * prefix to us.
 */
export function outputPrefixes(
  identities: readonly Identity[],
  pattern: OutputPattern,
  launchTime: Date,
  claim: (prefix: string) => boolean = () => true,
): string[] {
  const wanted = identities.map((who) => expandPrefix(pattern, who, launchTime) + rankSuffix(pattern, who));
  const uses = new Map<string, number>();
  for (const place of wanted.map(placeOf)) uses.set(place, (uses.get(place) ?? 0) + 1);

  return wanted.map((prefix, i) => {
    if (uses.get(placeOf(prefix)) === 1 && claim(prefix)) return prefix;
    const withPid = `${prefix}_pid${identities[i].pid}`;
    let free = withPid;
    for (let counter = 2; uses.has(placeOf(free)) || !claim(free); counter++) free = `${withPid}_${counter}`;
    uses.set(placeOf(free), 1);
    return free;
  });
}

/** Not `path.join`, which would put the files of an empty prefix beside the folder and not in it. */
function expandPrefix({ directory, file }: OutputPattern, who: Identity, launchTime: Date): string {
  const folder = expandPlaceholders(directory, who, launchTime);
  const name = expandPlaceholders(file, who, launchTime);
  if (name.startsWith('/') || folder === '' || folder === '.') return name;
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

function rankSuffix({ directory, file }: OutputPattern, who: Identity): string {
  const place = rankOf(who.environment);
  const rank = place?.rank ?? 0;
  const isOneOfMany = rank > 0 || hasPeers(place);
  return isOneOfMany && !namesRank(`${directory}/${file}`) ? `_rank${rank}` : '';
}

/** A key that is the same for all spellings of a prefix. */
function placeOf(prefix: string): string {
  return resolve(`${prefix}_`);
}

/** The descriptor that `-d stdout` or `-d stderr` sends everything to. As in rocprofv3, both mean stdout. */
export function outputStream({ directory }: OutputPattern): number | undefined {
  return directory === 'stdout' || directory === 'stderr' ? 1 : undefined;
}
