// Measures the shares of all hosts, on several threads.

import { Shelf } from '../../store/shelf';
import type { Subject, Subjects } from '../subjects';
import { measureCrowdedHost } from './crowded-host';
import { type Flat, flatten, restore } from './flatten';
import type { GpusOfShare, HostMeasures, ShareMeasures, Terms } from './measure-share';
import { forEachShare } from './parallel';

interface Plan {
  readonly share: readonly Subject[];
  /**
   * Both are set for a share of a crowded host. Only the first share carries the host's measures, so that they count
   * once.
   */
  readonly known?: GpusOfShare;
  readonly host?: HostMeasures;
}

/**
 * `hosts` lists the shares of each host. With several hosts, every curve covers the whole run, so that they line up.
 */
export function* measuresOf(
  hosts: readonly (readonly Subject[][])[],
  all: Subjects,
  given: Terms,
): Generator<ShareMeasures> {
  const terms = hosts.length > 1 ? { ...given, curveSpan: { fromNs: 0, toNs: given.lastNs } } : given;
  const plans = hosts.flatMap((shares) => plansOf(shares, all, terms));
  const shares = plans.map(({ share }) => share);
  function inputOf(index: number): Flat<GpusOfShare> | undefined {
    const { known, share } = plans[index];
    return known && flatten(known, share);
  }
  const shelf = new Shelf(terms.tmpFolder);
  let index = 0;
  for (const flat of forEachShare('measure', shares, terms, all.naming, terms.asked.threads, inputOf)) {
    const { share, known, host } = plans[index++];
    const measures = restore(flat, share, all.sites, known?.gpus);
    for (const phase of measures.processes.flatMap(({ phases }) => phases))
      for (const holder of [phase, phase.parts]) shelf.takeColumnsOf(holder);
    yield { ...measures, ...host };
  }
}

function plansOf(shares: readonly Subject[][], all: Subjects, terms: Terms): Plan[] {
  if (shares.length === 1) return [{ share: shares[0] }];
  const { host, ofShares } = measureCrowdedHost(shares, all, terms);
  const nothing: HostMeasures = {
    gpus: [],
    utilisation: { ...host.utilisation, lines: [] },
    memory: { levels: [], curves: { ...host.memory.curves, lines: [] } },
  };
  return shares.map((share, at) => ({ share, known: ofShares[at], host: at === 0 ? host : nothing }));
}
