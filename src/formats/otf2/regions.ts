import { type Names, namesIn } from '../../model/names';
import { DOMAINS, type Domain } from '../../model/operation';
import { REGISTRY } from '../registry';

const Role = { Function: 1, DataTransfer: 30, Allocate: 35 } as const;
const Paradigm = { User: 1, OpenMp: 3, Hip: 23 } as const;
const REGIONS = {
  runtime: { role: Role.Function, paradigm: Paradigm.Hip },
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
  /** By name, the region and an index into `CATEGORIES`. */
  readonly all = new Map<string, { readonly id: number; readonly category: number }>();
  private names = namesIn([]);
  private byName = new Int32Array(0);

  beginProcess(names: Names): void {
    this.names = names;
    this.byName = new Int32Array(names.length).fill(-1);
  }

  /** `name` is an index into the names of the latest process. */
  idOf(name: number, category: number): number {
    if (this.byName[name] < 0) {
      const region = this.all.get(this.names.at(name)) ?? { id: this.all.size, category };
      this.all.set(this.names.at(name), region);
      this.byName[name] = region.id;
    }
    return this.byName[name];
  }
}
