// `convert` as a whole command, on one core, beside C++ that only writes the same rows. Parquet stands beside our CSV.
import { join } from 'node:path';
import { FORMAT_CHECKS, TO_PARQUET } from '../checks.js';
import { medianOf, timeCli } from '../commands.js';
import { decoderOf, expectedOf, recordDecoder } from '../decoder.js';
import {
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  medianTimes,
  type Times,
} from '../measure.js';
import { ON_ONE_CORE, timeFprintf, timeSqlite } from '../peers.js';

export const floors: Group = (scale) =>
  inScratchFolder(async (scratch) => {
    const run = await recordDecoder(decoderOf(2 * scale.million), scratch);
    await timeCli(['convert', run.capture, '-d', scratch, '-f', 'csv', 'rocpd']);
    const csvFiles = ['hip_api', 'kernel', 'memory_copy'].map((kind) =>
      join(scratch, `run_${kind}_trace.csv`),
    );
    const ours = (format: 'csv' | 'rocpd') => async (folder: string) => {
      const usage = await timeCli(['convert', run.capture, '-d', folder, '-f', format], ON_ONE_CORE);
      await FORMAT_CHECKS[format](folder, expectedOf(run));
      return usage;
    };
    const samples = await interleave<string, Times>(fewerRepeats(scale), {
      csv: ours('csv'),
      fprintf: (folder) => timeFprintf(csvFiles, folder),
      async parquet(folder) {
        const usage = await timeCli(TO_PARQUET.words(run.capture, folder, expectedOf(run)), ON_ONE_CORE);
        await TO_PARQUET.check(folder, expectedOf(run), usage.stdout);
        return usage;
      },
      rocpd: ours('rocpd'),
      sqlite: (folder) => timeSqlite(join(scratch, 'run_results.db'), run.records, folder),
    });
    return [
      {
        measure: '`convert` to CSV, per record of 2 million',
        unit: 'ns',
        ours: medianOf(samples.csv, run.records),
        beside: 'C++ `fprintf`',
        other: medianTimes(samples.fprintf),
        target: { timesBelow: 2 },
      },
      {
        measure: '`convert` to Parquet, with finding its steps, per record of 2 million',
        unit: 'ns',
        ours: medianOf(samples.parquet, run.records),
        beside: 'to CSV',
        other: medianOf(samples.csv, run.records),
      },
      {
        measure: '`convert` to rocpd, per record of 2 million',
        unit: 'ns',
        ours: medianOf(samples.rocpd, run.records),
        beside: 'the same rows from C++',
        other: medianTimes(samples.sqlite),
        target: { atMost: 1.3 },
      },
    ];
  });
