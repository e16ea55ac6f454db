// CSV export of a real capture, beside a C++ writer that has the same rows in memory already.
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp } from '../../support/apps.js';
import { type Loop, startLoop } from '../loop.js';
import {
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  medianTimes,
  type Scale,
  type Times,
} from '../measure.js';
import type { Row } from '../report.js';
import { expectInCsv, tracedLoop } from '../tracers/ours.js';

/** Bundled as the CLI is, since tsx's modules run at another speed. */
async function bundleExporter(folder: string): Promise<string> {
  const outfile = join(folder, 'export-csv.cjs');
  await build({
    entryPoints: [join(projectRoot, 'tests/bench/programs/export-csv.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    target: 'node20',
    define: { 'import.meta.dirname': JSON.stringify(join(projectRoot, 'dist')) },
  });
  return outfile;
}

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
    const rowsIn = (folder: string) => join(folder, 'run_hip_api_trace.csv');
    const exporter = await bundleExporter(source);
    const fprintf = await buildApp('../bench/programs/fprintf_csv');

    async function time([file, ...words]: string[], folder: string): Promise<Times> {
      const { stdout } = await execa(file, words);
      await execa`cmp ${rowsIn(source)} ${rowsIn(folder)}`;
      return JSON.parse(stdout);
    }

    const capture = join(source, 'run_results.capture');
    const samples = await interleave(scale, {
      ours: (folder) => time([process.execPath, exporter, capture, join(folder, 'run')], folder),
      fprintf: (folder) => time([fprintf, rowsIn(source), rowsIn(folder)], folder),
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
