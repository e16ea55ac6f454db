// CSV export of a real capture, beside a C++ writer that has the same rows in memory already.
import { join } from 'node:path';
import { buildExporter, expectCopies, timeFprintf } from '../exporters.js';
import { type Loop, startLoop } from '../loop.js';
import {
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  medianTimes,
  type Scale,
} from '../measure.js';
import type { Row } from '../report.js';
import { expectInCsv, tracedLoop } from '../tracers/ours.js';

function compare(scale: Scale, millions: number): Promise<Row> {
  return inScratchFolder(async (source) => {
    const loop: Loop = {
      workload: 'device',
      threads: 1,
      calls: millions * scale.million,
      keepArguments: true,
    };
    await startLoop(tracedLoop(source, ['csv', 'capture']), loop);
    await expectInCsv(loop, source);
    const rows = [join(source, 'run_hip_api_trace.csv')];
    const timeExport = await buildExporter(source);
    const samples = await interleave(scale, {
      async ours(folder) {
        const times = await timeExport(join(source, 'run_results.capture'), folder, 'csv');
        await expectCopies(rows, folder);
        return times;
      },
      fprintf: (folder) => timeFprintf(rows, folder),
    });
    return {
      measure: `CSV export, per row of ${millions} million`,
      unit: 'ns',
      ours: medianTimes(samples.ours),
      beside: 'C++ `fprintf`',
      other: medianTimes(samples.fprintf),
      target: { timesBelow: 2 },
    };
  });
}

// Node's compiler takes a fixed time to warm up, so the size matters.
export const csv: Group = async (scale) => [await compare(scale, 1), await compare(fewerRepeats(scale), 10)];
