import type { NamedStats } from '../../analysis/statistics';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { headerRow, textCell } from '../../base/text/csv-cell';
import { fixed, scientific } from '../../base/text/printf';

const COLUMNS = ['Name', 'Calls', 'TotalDurationNs', 'AverageNs', 'Percentage', 'MinNs', 'MaxNs', 'StdDev'];

/** One `*_stats` file. Percentages are of `wholeNs`, the sum of its rows. */
export function writeStatsTable(out: ByteWriter, rows: Iterable<NamedStats>, wholeNs: bigint): void {
  const sumNs = Number(wholeNs);
  out.text(headerRow(COLUMNS));
  for (const { name, tally } of rows) {
    const { count, totalNs, meanNs, minNs, maxNs, deviationNs } = tally;
    const share = percentage(sumNs === 0 ? 0 : (Number(totalNs) / sumNs) * 100);
    const cells = [textCell(name), count, totalNs, real(meanNs), share, minNs, maxNs, real(deviationNs)];
    out.text(`${cells.join(',')}\n`);
  }
}

function real(value: number): string {
  return value > 0.01 ? fixed(value, 6) : scientific(value, 8);
}

function percentage(value: number): string {
  if (value >= 1) return fixed(value, 2);
  return value > 0.01 ? fixed(value, 4) : scientific(value, 3);
}
