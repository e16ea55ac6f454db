import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';
import { type JsonObject, Real } from '../../rocprofv3/json-text';
import { computeStats, type DomainStats } from '../../stats/compute';
import type { Tally } from '../../stats/tally';
import { array, type Lazy, object } from './stream';

const PLACES: Readonly<Record<Domain, number>> = {
  KERNEL_DISPATCH: 0,
  HSA_API: 1,
  HIP_API: 2,
  MEMORY_COPY: 3,
  MEMORY_ALLOCATION: 4,
  MARKER_API: 5,
  SCRATCH_MEMORY: 6,
};

export function summary(process: Process): Lazy {
  const domains = computeStats(process).sort((a, b) => PLACES[a.name] - PLACES[b.name]);
  return array(domains, domainSummary);
}

function domainSummary({ name, tally, rows }: DomainStats): Lazy {
  const byName = [...rows].sort((a, b) => (a.name < b.name ? -1 : 1));
  const operations = array(byName, (row) => ({ key: row.name, value: figures(row.tally) }));
  return object({ domain: name, stats: object({ ...figures(tally), operations }) });
}

function figures(tally: Tally): JsonObject {
  return {
    count: tally.count,
    sum: tally.totalNs,
    sqr: tally.sumOfSquares,
    min: tally.minNs,
    max: tally.maxNs,
    mean: new Real(tally.meanNs),
    stddev: new Real(tally.deviationNs),
    variance: new Real(tally.variance),
  };
}
