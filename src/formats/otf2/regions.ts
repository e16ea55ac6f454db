import { DOMAINS, type Domain } from '../../model/operation';
import { TRAITS } from '../../rocprofv3/domains';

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
  const { region } = TRAITS[domain];
  return region ? [{ domain, name: domain.toLowerCase(), ...REGIONS[region] }] : [];
});

/** One region for each name that is used, numbered from 0. It has the role of its first use. */
export class Regions {
  /** By region: an index into `Process.names`, and one into `CATEGORIES`. */
  readonly names: number[] = [];
  readonly categories: number[] = [];
  private readonly byName: Int32Array;

  constructor(nameCount: number) {
    this.byName = new Int32Array(nameCount).fill(-1);
  }

  idOf(name: number, category: number): number {
    if (this.byName[name] < 0) {
      this.byName[name] = this.names.push(name) - 1;
      this.categories.push(category);
    }
    return this.byName[name];
  }
}
