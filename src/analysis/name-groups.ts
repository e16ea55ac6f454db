// Servers and frameworks put a serial number in each range's text, so a trace can have millions of names. Those
// that differ only in numbers form one group, such as `step N`, and only so many groups are kept apart.
import type { Names } from '../model/names';
import { BlockFile } from '../store/blocks';
import { NameTable } from '../store/names';
import { Durations } from './durations';
import type { GroupTiming } from './figures';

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

/** For two names of one pattern. The numbers that they agree in stay, as in `conv2d, step N`. */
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

/** Takes an index into a process's names. */
export type GroupFinder = (index: number, isRange: boolean) => Group;

/** The ranges, or the kernels, of all processes. */
export class NameGroups {
  readonly all: Group[] = [];
  private readonly byKey = new Map<string, Group>();
  private rest?: Group;

  /** Only the groups whose keys are `listed` are kept apart. By default, the first that come are. */
  constructor(private readonly listed?: ReadonlySet<string>) {}

  of(name: string, isRange: boolean): Group {
    const key = keyOf(name, isRange);
    let group = this.byKey.get(key);
    if (!group) {
      if (this.listed ? !this.listed.has(key) : this.byKey.size === MOST_GROUPS) {
        this.rest ??= this.add(REST, true);
        return this.rest;
      }
      group = this.add(name, false);
      this.byKey.set(key, group);
    }
    if (group.name !== name && group.name !== key) group.name = commonName(group.name, name);
    group.isRange ||= isRange;
    return group;
  }

  finderFor(names: Names): GroupFinder {
    const idOf = byNameIndex(names, (name, isRange) => this.of(name, isRange).id);
    return (index, isRange) => this.all[idOf(index, isRange)];
  }

  private add(name: string, isRest: boolean): Group {
    const group = new Group(this.all.length, name, isRest);
    this.all.push(group);
    return group;
  }
}

/** Finds the groups with the largest totals. Their keys wait on disk. */
export class GroupRanking {
  private readonly file: BlockFile;
  private readonly keys: NameTable;
  /** By key. The table begins with the empty one. */
  private readonly totals = [-1];

  constructor(tmpFolder: string) {
    this.file = new BlockFile(tmpFolder);
    this.keys = new NameTable(this.file);
  }

  adderFor(names: Names): (index: number, isRange: boolean, ns: number) => void {
    const { keys, totals } = this;
    const idOf = byNameIndex(names, (name, isRange) => keys.intern(keyOf(name, isRange)));
    return (index, isRange, ns) => {
      const id = idOf(index, isRange);
      totals[id] = Math.max(0, totals[id] ?? 0) + ns;
    };
  }

  /** Undefined if all fit. Of equal totals, the first that came are taken. */
  finish(): Set<string> | undefined {
    const { keys, totals } = this;
    let largest: Set<string> | undefined;
    if (totals.length > MOST_GROUPS) {
      const least = Float64Array.from(totals).sort()[totals.length - MOST_GROUPS];
      largest = new Set();
      for (let id = 0; id < totals.length; id++) if (totals[id] > least) largest.add(keys.at(id));
      for (let id = 0; largest.size < MOST_GROUPS; id++) if (totals[id] === least) largest.add(keys.at(id));
    }
    this.file.close();
    return largest;
  }
}

/** Calls `idOf` once for each name, and keeps only its answer. */
function byNameIndex(
  names: Names,
  idOf: (name: string, isRange: boolean) => number,
): (index: number, isRange: boolean) => number {
  // Each holds an id plus one.
  const [ofRanges, ofKernels] = [new Int32Array(names.length), new Int32Array(names.length)];
  return (index, isRange) => {
    const ids = isRange ? ofRanges : ofKernels;
    let id = (ids[index | 0] | 0) - 1;
    if (id < 0) {
      id = idOf(names.at(index), isRange);
      ids[index | 0] = id + 1;
    }
    return id;
  };
}
