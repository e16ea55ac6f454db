import { type Names, namesIn } from '../../model/names';
import { DOMAINS, type Domain } from '../../model/operation';
import { BlockFile } from '../../store/blocks';
import { NameTable } from '../../store/names';
import { REGISTRY } from '../registry';

const Role = { Function: 1, DataTransfer: 30, Allocate: 35 } as const;
const Paradigm = { User: 1, OpenMp: 3, Cuda: 5, Hip: 23 } as const;
const REGIONS = {
  runtime: { role: Role.Function, paradigm: Paradigm.Hip },
  cuda: { role: Role.Function, paradigm: Paradigm.Cuda },
  user: { role: Role.Function, paradigm: Paradigm.User },
  openmp: { role: Role.Function, paradigm: Paradigm.OpenMp },
  transfer: { role: Role.DataTransfer, paradigm: Paradigm.Hip },
  allocation: { role: Role.Allocate, paradigm: Paradigm.Hip },
} as const;

export interface Category {
  readonly domain: Domain;
  readonly name: string;
  readonly role: number;
  readonly paradigm: number;
}

/** What the archive holds. The name of the category at index `i` is string `i + 1`. */
export const CATEGORIES: readonly Category[] = DOMAINS.flatMap((domain) => {
  const region = REGISTRY.otf2.draws[domain] ?? 'runtime';
  return region === 'none' ? [] : [{ domain, name: domain.toLowerCase(), ...REGIONS[region] }];
});

/** One region for each name that is used, numbered from 0. It has the role of its first use. */
export class Regions {
  private readonly file: BlockFile;
  /** The names of all processes, which may be millions. */
  private readonly table: NameTable;
  /** The table has the empty name from the start, so its region is kept apart. */
  private emptyRegion = Number.POSITIVE_INFINITY;
  /** By region, an index into `CATEGORIES`. */
  private categories = Buffer.alloc(256);
  private count = 0;
  private names = namesIn([]);
  /** By index into the names of the latest process, its region, or -1 until it is defined. */
  byName = new Int32Array(0);

  constructor(tmpFolder: string) {
    this.file = new BlockFile(tmpFolder);
    this.table = new NameTable(this.file);
  }

  beginProcess(names: Names): void {
    this.names = names;
    this.byName = new Int32Array(names.length).fill(-1);
  }

  define(name: number, category: number): void {
    this.byName[name] = this.find(this.names.at(name), category);
  }

  *all(): Generator<{ id: number; name: string; category: Category }> {
    for (let id = 0, index = 1; id < this.count; id++) {
      const name = id === this.emptyRegion ? '' : this.table.at(index++);
      yield { id, name, category: CATEGORIES[this.categories[id]] };
    }
  }

  close(): void {
    this.file.close();
  }

  private find(name: string, category: number): number {
    const index = this.table.intern(name);
    if (index === 0) this.emptyRegion = Math.min(this.emptyRegion, this.count);
    const id = index === 0 ? this.emptyRegion : index - Number(index <= this.emptyRegion);
    if (id < this.count) return id;
    if (id === this.categories.length) this.categories = Buffer.concat([this.categories], 2 * id);
    this.categories[this.count++] = category;
    return id;
  }
}
