import { computeStats, type DomainStats } from '../../analysis/statistics';
import { OutputFiles } from '../../base/files/output-files';
import type { SummaryOptions, Writer } from '../output-options';
import { tableLines } from './table';

interface SummaryTable {
  readonly title: string;
  readonly domains: readonly DomainStats[];
}

const CONSOLES = new Map([
  ['stdout', 1],
  ['stderr', 2],
]);

/** Writes rocprofv3's text summaries, on a console or as `<name>.txt`. */
export const writeSummary: Writer = (process, files, { options: { summary } }) => {
  const tables = chosenTables(computeStats(process), summary);
  if (tables.length === 0) return;
  const fd = CONSOLES.get(summary.file);
  const [to, name, indent] =
    fd === undefined ? [files, `${summary.file}.txt`, ''] : [OutputFiles.stream(fd), 'the summary', '    '];
  to.write(name, (out) => {
    for (const { title, domains } of tables) {
      out.text(`\n${indent}${title}\n\n`);
      for (const line of tableLines(domains, process.names, summary.unit)) out.text(`${indent}${line}\n`);
      out.text('\n');
    }
  });
};

function chosenTables(
  stats: readonly DomainStats[],
  { perDomain, groups, all }: SummaryOptions,
): SummaryTable[] {
  const titled = (domains: readonly DomainStats[]): SummaryTable => ({
    title: `ROCPROFV3 ${domains.map(({ name }) => name).join(' + ')} SUMMARY:`,
    domains,
  });
  return [
    ...(perDomain ? stats.map((domain) => titled([domain])) : []),
    ...groups.map((group) => titled(stats.filter(({ name }) => new RegExp(`^(?:${group})$`).test(name)))),
    ...(all ? [{ title: 'ROCPROFV3 SUMMARY:', domains: stats }] : []),
  ].filter(({ domains }) => domains.length > 0);
}
