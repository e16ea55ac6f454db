import { computeStats, type DomainStats } from '../../analysis/statistics';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { headerRow, textCell } from '../../base/text/csv-cell';
import type { Domain } from '../../model/operation';
import type { Writer } from '../output-options';
import { REGISTRY } from '../registry';

const COLUMNS = ['Name', 'Calls', 'TotalDurationNs', 'AverageNs', 'Percentage'];

/** Writes the statistics of legacy rocprof, for those of its domains that have records. */
export const writeLegacyStats: Writer = (process, files) => {
  const endings = REGISTRY['legacy-stats'].draws;
  for (const domain of computeStats(process, Object.keys(endings) as Domain[]))
    files.write(endings[domain.name] as string, (out) => writeTable(out, domain));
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
