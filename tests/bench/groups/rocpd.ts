// rocpd export of a mixed capture, beside C++ that has the same rows in memory already.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { PRAGMAS } from '../../../src/formats/rocpd/database.js';
import { buildApp } from '../../support/apps.js';
import { buildExporter, ON_ONE_CORE } from '../exporters.js';
import {
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  medianTimes,
  type Times,
} from '../measure.js';
import { mixedCapture } from '../mixed-capture.js';

const MILLIONS = 2;

/** Of every value in every table, and of how it is stored. */
async function contentHash(path: string): Promise<string> {
  return (await execa`sqlite3 -readonly ${path} .sha3sum`).stdout;
}

export const rocpd: Group = (scale) =>
  inScratchFolder(async (scratch) => {
    const capture = await mixedCapture(scratch, MILLIONS * scale.million);
    const replay = await buildApp('../bench/programs/sqlite_replay', { flags: ['-lsqlite3'] });
    const timeExport = await buildExporter(scratch);
    await timeExport(capture.path, scratch, 'rocpd');
    const ours = join(scratch, 'run_results.db');
    const pragmas = PRAGMAS.map((pragma) => `PRAGMA ${pragma};`).join(' ');
    let expected: string | undefined = await contentHash(ours);

    async function timeReplay(folder: string): Promise<Times> {
      const copy = join(folder, 'copy.db');
      const { stdout } = await execa`${ON_ONE_CORE} ${replay} ${ours} ${copy} ${pragmas} ${capture.records}`;
      if (expected && (await contentHash(copy)) !== expected) throw new Error('The peer wrote other rows.');
      // Hashing takes longer than writing, so once is enough.
      expected = undefined;
      return JSON.parse(stdout);
    }

    const samples = await interleave<'ours' | 'peer', Times>(fewerRepeats(scale), {
      ours: (folder) => timeExport(capture.path, folder, 'rocpd'),
      peer: timeReplay,
    });
    const bytes = Math.round(statSync(ours).size / capture.records);
    return [
      {
        measure: `rocpd export, per mixed record (${bytes} bytes) of ${MILLIONS} million`,
        unit: 'ns',
        ours: medianTimes(samples.ours),
        beside: 'the same rows from C++',
        other: medianTimes(samples.peer),
        target: { atMost: 1.3 },
      },
    ];
  });
