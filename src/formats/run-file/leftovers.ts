// Which files an earlier run left under a name that a later one has used.

import { basename, dirname, join, resolve } from 'node:path';
import { entryOf } from '../../base/memoized';
import { jobOf } from '../../model/job/job-id';
import { hasPeers, type Rank, rankOf } from '../../model/job/rank';
import { isUnchanged, prefixesUnder, type RunFile, type Signature, sharesRun } from './file';

/** Run files by their absolute prefixes. */
export type RunFiles = ReadonlyMap<string, RunFile>;

/** One launcher's use of a name, over all its run files. */
interface Use {
  readonly runs: readonly string[];
  readonly prefixes: string[];
  readonly place?: Rank;
  readonly job: string;
  readonly beganAtMs: number;
  endedAtMs: number;
  turn: number;
}

export class Leftovers {
  /** The prefixes whose run files are themselves of earlier runs. */
  readonly outdated = new Set<string>();
  private readonly left = new Map<string, Signature[]>();
  private readonly current = new Map<string, Signature>();

  constructor(runFiles: RunFiles) {
    for (const uses of usesOfNames(runFiles))
      for (const use of earlierOf(uses)) for (const prefix of use.prefixes) this.outdated.add(prefix);
    this.addConverted(runFiles);
    const leave = (path: string, signature: Signature): unknown =>
      entryOf(this.left, path, () => []).push(signature);
    for (const [prefix, { files, leftovers }] of runFiles) {
      for (const [name, signature] of Object.entries(leftovers))
        leave(join(folderOf(prefix), name), signature);
      for (const [ending, signature] of Object.entries(files)) {
        if (this.outdated.has(prefix)) leave(prefix + ending, signature);
        else this.current.set(prefix + ending, signature);
      }
    }
  }

  /** A file that has been written again since is no leftover. */
  has(file: string): boolean {
    const path = resolve(file);
    const wasLeft = this.left.get(path)?.some((signature) => isUnchanged(path, signature)) ?? false;
    return wasLeft && !isUnchanged(path, this.current.get(path));
  }

  /** What `convert` or `merge` made of an earlier run under a default name, in its folder or above, goes with that run. */
  private addConverted(runFiles: RunFiles): void {
    const earlier = new Set<string>();
    const keysOf = (folder: string, ids: readonly string[]): string[] => ids.map((id) => `${folder}/${id}`);
    const keysFrom = (folder: string, ids: readonly string[]): string[] => [
      ...keysOf(folder, ids),
      ...(folder === '/' ? [] : keysFrom(dirname(folder), ids)),
    ];
    for (const [prefix, { runs, earlier_runs }] of runFiles)
      for (const key of keysFrom(folderOf(prefix), [
        ...earlier_runs,
        ...(this.outdated.has(prefix) ? runs : []),
      ]))
        earlier.add(key);
    for (const [prefix, { name, runs }] of runFiles)
      if (name !== undefined && !this.outdated.has(prefix))
        for (const key of keysOf(folderOf(prefix), runs)) earlier.delete(key);
    for (const [prefix, { name, runs }] of runFiles)
      if (name === undefined && keysOf(folderOf(prefix), runs).some((key) => earlier.has(key)))
        this.outdated.add(prefix);
  }
}

/** A prefix may end in a slash. */
export const folderOf = (prefix: string): string => dirname(`${prefix}_`);
export const stemIn = (prefix: string): string => basename(`${prefix}_`).slice(0, -1);
export const absolutePrefix = (prefix: string): string => resolve(`${prefix}_`).slice(0, -1);

/** For each name that a user chose, who has written under it. */
function usesOfNames(runFiles: RunFiles): Use[][] {
  const names = new Map<string, Map<string, Use>>();
  const add = (uses: Map<string, Use>, prefix: string, file: RunFile): void => {
    const { runs, launcher, began_at_ms: beganAtMs, ended_at_ms: endedAtMs, turn } = file;
    const [place, job] = [rankOf(launcher.environment), jobOf(launcher.environment)];
    const use = uses.get(runs.join()) ?? { runs, prefixes: [], place, job, beganAtMs, endedAtMs, turn };
    use.prefixes.push(prefix);
    use.endedAtMs = Math.max(use.endedAtMs, endedAtMs);
    use.turn = Math.max(use.turn, turn);
    uses.set(runs.join(), use);
  };
  for (const [prefix, file] of runFiles) {
    if (file.name === undefined) continue;
    const chosen = absolutePrefix(`${folderOf(prefix)}/${file.name}`);
    // Files that were renamed have a name of their own.
    const name = prefixesUnder(chosen).test(prefix) ? chosen : prefix;
    const uses = names.get(name) ?? new Map();
    names.set(name, uses);
    add(uses, prefix, file);
  }
  return [...names.values()].map((uses) => [...uses.values()]);
}

/** The uses that had ended when another began, unless the two are ranks of one job. */
function earlierOf(uses: readonly Use[]): Use[] {
  const lastTurn = uses.reduce((most, { turn }) => Math.max(most, turn), 0);
  const latest = uses.filter(({ turn }) => turn === lastTurn);
  const precedes = (use: Use, other: Use): boolean =>
    use.endedAtMs < other.beganAtMs && !sharesRun(use, other);
  const replaced = new Set(
    uses.filter((use) => uses.some((other) => precedes(use, other) && !mayBePeers(use, other))),
  );
  // Where no variable tells two jobs apart, a rank that missed the last one is a turn behind the others.
  const isBehind = (use: Use): boolean =>
    use.turn < lastTurn && latest.every((other) => precedes(use, other));
  return uses.filter((use) => replaced.has(use) || isBehind(use));
}

function mayBePeers({ place, job }: Use, other: Use): boolean {
  if (!place || !other.place || place.rank === other.place.rank || place.size !== other.place.size)
    return false;
  // The tasks of a job array may take their index as a rank, and each is a job of its own.
  return !hasPeers(place) || job === other.job;
}
