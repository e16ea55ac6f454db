import type { OutputFiles } from '../../io/output-files';
import { DOMAINS, type Domain, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import { type DomainStats, largestFirst, StatsCollector } from '../../stats/compute';
import { CallRows } from './calls';
import { writeStatsTable } from './stats';

export interface CsvOptions {
  readonly stats: boolean;
}

/** Writes rocprofv3's CSV files for the domains that have records, reading the records once. */
export function writeCsv(process: Process, files: OutputFiles, options: CsvOptions): void {
  const domains = DOMAINS.filter(
    (domain) => process.counts.get(domain) && TABLE_OF_DOMAIN[domain] === 'calls',
  );
  if (domains.length === 0) return;
  const collector = options.stats ? new StatsCollector(process) : undefined;
  const names = domains.map((domain) => `${stem(domain)}_trace.csv`);
  files.writeAll(names, (outs) => {
    const rows = new CallRows(process, new Map(domains.map((domain, i) => [domain, outs[i]])));
    for (const batch of process.read('calls')) {
      rows.write(batch);
      collector?.addCalls(batch);
    }
  });
  if (collector) writeStats(collector.finish(), files);
}

function writeStats(domains: readonly DomainStats[], files: OutputFiles): void {
  for (const { name, rows } of domains) {
    files.write(`${stem(name)}_stats.csv`, (out) => writeStatsTable(out, rows));
  }
  files.write('domain_stats.csv', (out) => writeStatsTable(out, largestFirst(domains)));
}

function stem(domain: Domain): string {
  return domain.toLowerCase();
}
