import type { ByteWriter } from '../../io/byte-writer';
import { headerRow, textCell } from '../../io/csv-cell';
import type { Domain } from '../../model/operation';
import { computeStats, type DomainStats } from '../../stats/compute';
import type { Writer } from '../options';

const FILES: Partial<Record<Domain, string>> = {
  KERNEL_DISPATCH: '.stats.csv',
  HIP_API: '.hip_stats.csv',
  HSA_API: '.hsa_stats.csv',
  MEMORY_COPY: '.copy_stats.csv',
};
const COLUMNS = ['Name', 'Calls', 'TotalDurationNs', 'AverageNs', 'Percentage'];

/** Writes the statistics of legacy rocprof, for those of its domains that have records. */
export const writeLegacyStats: Writer = (process, files) => {
  for (const domain of computeStats(process)) {
    const name = FILES[domain.name];
    if (name) files.write(name, (out) => writeTable(out, domain));
  }
};

function writeTable(out: ByteWriter, { rows, tally: whole }: DomainStats): void {
  const sumNs = Number(whole.totalNs);
  out.text(headerRow(COLUMNS));
  for (const { name, tally } of rows) {
    const { count, totalNs } = tally;
    const share = sumNs === 0 ? 0 : (Number(totalNs) * 100) / sumNs;
    const percentage = Number.isInteger(share) ? share.toFixed(1) : share;
    out.text(`${textCell(name)},${count},${totalNs},${totalNs / BigInt(count)},${percentage}\n`);
  }
}
