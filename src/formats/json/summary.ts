import { computeStats, type DomainStats, rowsByName } from '../../analysis/statistics';
import type { Names } from '../../model/names';
import type { Tally } from '../../model/tallies';
import type { Process } from '../../model/trace';
import { REGISTRY } from '../registry';
import { type JsonObject, Real } from '../rocprofv3/json-text';
import { array, type Lazy, object } from './stream';

export function summary(process: Process): Lazy {
  const order = REGISTRY.json.draws;
  const domains = computeStats(process).sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  return array(domains, (domain) => domainSummary(domain, process.names));
}

function domainSummary({ name, tally, tallies }: DomainStats, names: Names): Lazy {
  const operations = array(rowsByName(tallies, names), (row) => ({
    key: row.name,
    value: figures(row.tally),
  }));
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
