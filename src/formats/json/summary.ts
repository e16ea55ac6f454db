import { computeStats, type DomainStats } from '../../analysis/statistics';
import type { Tally } from '../../model/tallies';
import type { Process } from '../../model/trace';
import { REGISTRY } from '../registry';
import { type JsonObject, Real } from '../rocprofv3/json-text';
import { array, type Lazy, object } from './stream';

export function summary(process: Process): Lazy {
  const order = REGISTRY.json.draws;
  const domains = computeStats(process).sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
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
