import { type DomainStats, largestFirst, StatsCollector } from '../../analysis/statistics';
import type { OutputFiles } from '../../base/files/output-files';
import type { AgentIndex } from '../../model/agent';
import type { Table } from '../../model/batch';
import { DOMAINS, type Domain, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import { writeAgentInfo } from './agents';
import { CallRows } from './calls';
import { CopyRows } from './copies';
import { DispatchRows } from './dispatches';
import { MemoryRows } from './memory';
import type { Outs, Rows } from './rows';
import { writeStatsTable } from './stats';

export interface CsvOptions {
  readonly stats: boolean;
  readonly agentIndex: AgentIndex;
}

type RowsClass<T extends Table> = new (process: Process, outs: Outs, agentIndex: AgentIndex) => Rows<T>;

/** Writes rocprofv3's CSV files for the domains that have records, reading the records once. */
export function writeCsv(process: Process, files: OutputFiles, options: CsvOptions): void {
  if (process.counts.size === 0) return;
  const collector = options.stats ? new StatsCollector(process) : undefined;

  function writeTable<T extends Table>(table: T, TableRows: RowsClass<T>): void {
    const domains = DOMAINS.filter(
      (domain) => process.counts.get(domain) && TABLE_OF_DOMAIN[domain] === table,
    );
    if (domains.length === 0) return;
    const names = domains.map((domain) => `${stem(domain)}_trace.csv`);
    files.writeAll(names, (outs) => {
      const byDomain = new Map(domains.map((domain, i) => [domain, outs[i]]));
      const rows = new TableRows(process, byDomain, options.agentIndex);
      for (const batch of process.read(table)) {
        rows.write(batch);
        collector?.add(batch);
      }
    });
  }

  writeAgentInfo(process, files);
  writeTable('calls', CallRows);
  writeTable('dispatches', DispatchRows);
  writeTable('copies', CopyRows);
  writeTable('memory', MemoryRows);
  if (collector) writeStats(collector.finish(), files);
}

function writeStats(domains: readonly DomainStats[], files: OutputFiles): void {
  for (const { name, rows } of domains) {
    files.write(`${stem(name)}_stats.csv`, (out) => writeStatsTable(out, rows));
  }
  files.write('domain_stats.csv', (out) => writeStatsTable(out, largestFirst(domains)));
}

function stem(domain: Domain): string {
  return domain === 'KERNEL_DISPATCH' ? 'kernel' : domain.toLowerCase();
}
