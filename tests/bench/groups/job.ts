// `report` and `diff` on a job of 1,024 ranks, beside one of 128.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { copyAsJob, GPUS_OF_A_HOST, traceHost } from '../../support/made-up/large-job.js';
import { medianOf, timeCli, type Usage } from '../commands.js';
import { expectRecords, type Group, inScratchFolder } from '../measure.js';
import type { Row } from '../report.js';

const LIMIT_MIB = 500;
const USUAL_FILE_LIMIT = ['prlimit', '--nofile=1024'];

function peakRow(measure: string, { peakMib }: Usage): Row {
  return {
    measure,
    unit: 'MiB',
    ours: peakMib,
    beside: 'the limit',
    other: LIMIT_MIB,
    target: { atMost: 1 },
  };
}

export const job: Group = (scale) =>
  inScratchFolder(async (scratch) => {
    const [few, many] = scale.isQuick ? [8, 24] : [128, 1024];
    const host = await traceHost(join(scratch, 'host'), scale.million / 10);
    const folder = join(scratch, 'job');

    async function timeReport(ranks: number, ranksOfAHost: number): Promise<Usage & { records: number }> {
      rmSync(folder, { recursive: true, force: true });
      copyAsJob(host, folder, ranks, ranksOfAHost);
      const usage = await timeCli(['report', folder, '--json'], USUAL_FILE_LIMIT);
      const { records, processes } = JSON.parse(usage.stdout);
      expectRecords('report', processes.length, ranks);
      return { ...usage, records };
    }

    const rows: Row[] = [];
    const layouts = { 'on one host': many, 'with 8 on a host': GPUS_OF_A_HOST };
    for (const [layout, ranksOfAHost] of Object.entries(layouts)) {
      const [small, large] = [await timeReport(few, ranksOfAHost), await timeReport(many, ranksOfAHost)];
      expectRecords('report', large.records, (many / few) * small.records);
      const measure = `\`report --json\` on 1,024 ranks of 100,000 records, ${layout}`;
      const [ours, other] = [medianOf([large]), medianOf([small])];
      rows.push(
        { measure, unit: 'ms', ours, beside: '128 ranks', other, target: { atMost: 1.1 * 8 } },
        peakRow(`${measure}: peak memory`, large),
      );
    }
    const diff = await timeCli(['diff', folder, folder], USUAL_FILE_LIMIT);
    return [...rows, peakRow('`diff` of two such jobs: peak memory', diff)];
  });
