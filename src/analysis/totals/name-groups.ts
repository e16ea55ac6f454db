// Servers and frameworks put a serial number in each range's text, so a trace can have millions of names. Those
// that differ only in numbers form one group, such as `step N`, and only so many groups are kept apart.
import type { Names } from '../../model/names';
import { Sorter } from '../../store/sorter';
import type { GroupTiming } from '../figures';
import { Durations } from './durations';

/** A table lists this many groups, those with the largest totals. One more row sums up the rest. */
export const MOST_GROUPS = 10_000;
export const REST = '(all others)';

const HEX = '[\\da-fA-F]';
const ANY_NUMBER = 'N';
/** A UUID, a hexadecimal id or address, or digits. N counts too, so that a group's name has its own pattern. */
const NUMBER = new RegExp(
  `(?<![\\da-zA-Z])(?:${HEX}{8}(?:-${HEX}{4}){3}-${HEX}{12}|0x${HEX}+|${HEX}{8,})(?![\\da-zA-Z])|\\d+|${ANY_NUMBER}`,
  'g',
);

/** What the names of one group share: `layer 3, step 12` gives `layer N, step N`. */
export const patternOf = (name: string): string => name.replace(NUMBER, ANY_NUMBER);

/** The name for two names of one pattern. The numbers in which they agree stay, as in `conv2d, step N`. */
export function commonName(first: string, second: string): string {
  const numbers = second.match(NUMBER) ?? [];
  let index = 0;
  return first.replace(NUMBER, (number) => (number === numbers[index++] ? number : ANY_NUMBER));
}

/** A kernel's own name is never grouped: `gemm<64>` and `gemm<128>` are different code. */
const keyOf = (name: string, isRange: boolean): string => (isRange ? patternOf(name) : name);

export class Group {
  readonly durations = new Durations();
  /** Whether any of its names is that of a range. */
  isRange = false;

  constructor(
    /** Counts from 0 in its `NameGroups`. */
    readonly id: number,
    public name: string,
    readonly isRest: boolean,
  ) {}

  timing(durations: Durations = this.durations): GroupTiming {
    return { ...durations.timing(this.name), ...(this.isRest && { rest: true }) };
  }
}

/** The ranges, or the kernels, of all processes. */
export class NameGroups {
  readonly all: Group[] = [];
  private readonly byKey = new Map<string, Group>();
  private rest?: Group;
  /** How many more groups can be kept apart, beside the largest. */
  private room: number;

  /** `largest` come from a `GroupRanking`, and are sure to be kept apart. The others are while there is room. */
  constructor(private readonly largest: ReadonlySet<number> = new Set()) {
    this.room = MOST_GROUPS - largest.size;
  }

  of(name: string, isRange: boolean): Group {
    return this.withKey(keyOf(name, isRange), name, isRange);
  }

  /** Moves the durations of `other` here. Returns the group that each of its own has joined, by id. */
  merge(other: NameGroups): Group[] {
    const joined: Group[] = [];
    for (const [key, { id, name, isRange }] of other.byKey) joined[id] = this.withKey(key, name, isRange);
    if (other.rest) joined[other.rest.id] = this.others();
    for (const { id, durations } of other.all) joined[id].durations.merge(durations);
    return joined;
  }

  private others(): Group {
    this.rest ??= this.add(REST, true);
    return this.rest;
  }

  private withKey(key: string, name: string, isRange: boolean): Group {
    let group = this.byKey.get(key);
    if (!group) {
      if (!this.largest.has(hashOf(key)) && this.room-- <= 0) return this.others();
      group = this.add(name, false);
      this.byKey.set(key, group);
    }
    if (group.name !== name && group.name !== key) group.name = commonName(group.name, name);
    group.isRange ||= isRange;
    return group;
  }

  private add(name: string, isRest: boolean): Group {
    const group = new Group(this.all.length, name, isRest);
    this.all.push(group);
    return group;
  }
}

/** Finds the groups of one process's names, and reads each name only once. */
export class GroupFinder {
  /** By name, the id of its group plus one. A kernel's name may be a range's too. */
  private readonly ofRanges: Int32Array;
  private readonly ofKernels: Int32Array;

  constructor(
    private readonly groups: NameGroups,
    private readonly names: Names,
  ) {
    this.ofRanges = new Int32Array(names.length);
    this.ofKernels = new Int32Array(names.length);
  }

  at(index: number, isRange: boolean): Group {
    const ids = isRange ? this.ofRanges : this.ofKernels;
    const known = ids[index | 0];
    if (known > 0) return this.groups.all[known - 1];
    const group = this.groups.of(this.names.at(index), isRange);
    ids[index | 0] = group.id + 1;
    return group;
  }
}

/** Finds the groups with the largest totals, among more than memory holds. A hash stands for each. */
export class GroupRanking {
  private readonly parts: Sorter<'hash' | 'ns'>;

  constructor(tmpFolder: string) {
    this.parts = new Sorter({ by: ['hash'], keep: ['ns'] }, tmpFolder);
  }

  /** `totals` are by index into `names`. */
  add(names: Names, totals: Float64Array, areRanges: boolean): void {
    for (let index = 0; index < totals.length; index++) {
      if (!(totals[index] > 0)) continue;
      const row = this.parts.addRow();
      this.parts.columns.hash[row] = hashOf(keyOf(names.at(index), areRanges));
      this.parts.columns.ns[row] = totals[index];
    }
  }

  largest(): Set<number> {
    const groups: { hash: number; ns: number }[] = [];
    const keepLargest = (): unknown => groups.sort((a, b) => b.ns - a.ns).splice(MOST_GROUPS);
    for (const { length, hash, ns } of this.parts.sorted()) {
      for (let row = 0; row < length; row++) {
        const last = groups.at(-1);
        if (last?.hash === hash[row]) last.ns += ns[row];
        else {
          if (groups.length === 2 * MOST_GROUPS) keepLargest();
          groups.push({ hash: hash[row], ns: ns[row] });
        }
      }
    }
    keepLargest();
    return new Set(groups.map(({ hash }) => hash));
  }
}

/** 52 bits, from FNV-1a with two multipliers. Should two keys share a hash, a smaller group may be listed. */
function hashOf(key: string): number {
  let [low, high] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < key.length; at++) {
    low = Math.imul(low ^ key.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ key.charCodeAt(at), 0x5bd1e995);
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}
