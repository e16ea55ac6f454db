import { readSync } from 'node:fs';
import { type DomainStats, largestFirst, StatsCollector } from '../../analysis/statistics';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import type { OutputFiles } from '../../base/files/output-files';
import { headerRow } from '../../base/text/csv-cell';
import type { AgentIndex } from '../../model/agent';
import { type Batch, TABLES, type Table } from '../../model/batch';
import { DOMAINS, type Domain, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import type { PrintedCalls } from '../output-options';
import type { RecordPrinter } from '../rocprofv3/record-printer';
import { writeAgentInfo } from './agents';
import { columnsOf, printerOf } from './layouts';
import { writeStatsTable } from './stats';

export interface CsvOptions {
  readonly stats: boolean;
  readonly agentIndex: AgentIndex;
}

/** One `*_trace` file while it is written. */
interface TraceFile {
  readonly out: ByteWriter;
  readonly printer: RecordPrinter<Table>;
}

/** Writes rocprofv3's CSV files for the domains that have records, reading the records once. */
export function writeCsv(
  process: Process,
  files: OutputFiles,
  options: CsvOptions,
  printed?: PrintedCalls,
): void {
  if (process.counts.size === 0) return;
  const collector = options.stats ? new StatsCollector(process) : undefined;
  writeAgentInfo(process, files);
  for (const table of Object.keys(TABLES) as Table[]) {
    const domains = DOMAINS.filter(
      (domain) => process.counts.get(domain) && TABLE_OF_DOMAIN[domain] === table,
    );
    if (domains.length === 0) continue;
    const names = domains.map((domain) => `${stem(domain)}_trace.csv`);
    files.writeAll(names, (outs) => {
      const open = domains.map((domain, i) => beginFile(outs[i], domain, process, options));
      if (printed && !collector && domains.every((domain) => printed.ranges[domain])) {
        for (const [i, domain] of domains.entries()) copyRows(printed, domain, outs[i]);
        return;
      }
      const byOperation = process.operations.map(({ domain }) => open[domains.indexOf(domain)]);
      for (const batch of process.read(table)) {
        for (const { printer } of open) printer.use(batch);
        printRows(batch, byOperation);
        collector?.add(batch);
      }
    });
  }
  if (collector) writeStats(collector.finish(), files);
}

function beginFile(out: ByteWriter, domain: Domain, process: Process, { agentIndex }: CsvOptions): TraceFile {
  const columns = columnsOf(domain, process, agentIndex);
  out.text(headerRow(Object.keys(columns).join().split(',')));
  return { out, printer: printerOf(domain, process, agentIndex) };
}

function copyRows({ fd, ranges }: PrintedCalls, domain: Domain, out: ByteWriter): void {
  for (const [from, to] of ranges[domain] ?? []) {
    for (let position = from; position < to; ) {
      const at = out.reserve(1);
      const size = readSync(fd, out.buffer, at, Math.min(out.room, to - position), position);
      if (size === 0) throw new Error('a temporary file was cut short');
      out.commit(at + size);
      position += size;
    }
  }
}

/** Each run of rows goes to the file of its domain. */
function printRows(batch: Batch<Table>, byOperation: readonly (TraceFile | undefined)[]): void {
  for (let from = 0, to = 0; from < batch.length; from = to) {
    const file = byOperation[batch.operation[from]];
    to = endOfRun(batch.operation, from, batch.length, byOperation);
    file?.printer.print(file.out, from, to);
  }
}

function endOfRun(operation: Float64Array, from: number, length: number, files: readonly unknown[]): number {
  const file = files[operation[from] | 0];
  let to = from;
  while (to < length && files[operation[to] | 0] === file) to++;
  return to;
}

function writeStats(domains: readonly DomainStats[], files: OutputFiles): void {
  for (const { name, rows, tally } of domains) {
    files.write(`${stem(name)}_stats.csv`, (out) => writeStatsTable(out, rows, tally.totalNs));
  }
  const wholeNs = domains.reduce((sum, { tally }) => sum + tally.totalNs, 0n);
  files.write('domain_stats.csv', (out) => writeStatsTable(out, largestFirst(domains), wholeNs));
}

function stem(domain: Domain): string {
  return domain === 'KERNEL_DISPATCH' ? 'kernel' : domain.toLowerCase();
}
