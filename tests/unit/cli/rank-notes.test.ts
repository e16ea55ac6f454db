import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { RankMeeting } from '../../../src/cli/run/merge-ranks.js';
import { tempFolder } from '../../support/index.js';

vi.mock('node:fs', { spy: true });

test('of 1,024 ranks only the last merges, and all together read a few notes for each', async () => {
  const [size, directory] = [1024, tempFolder()];
  const meetings = Array.from({ length: size }, (_, rank) => {
    const environment = { SLURM_STEP_ID: '0', SLURM_STEP_NUM_TASKS: `${size}`, SLURM_PROCID: `${rank}` };
    const run = {
      launcher: { hostname: `node${rank}`, pid: process.pid, environment },
      settings: { ranks: [] },
    };
    return RankMeeting.of(run as never, { directory, file: 'run' } as never) as RankMeeting;
  });
  const entries = vi.spyOn(fs.Dir.prototype, 'readSync');
  vi.clearAllMocks();
  for (const meeting of meetings) meeting.enter();
  const merges = [];
  for (const [rank, meeting] of meetings.entries())
    for await (const notes of meeting.arrive(join(directory, `${rank}.capture`), []))
      merges.push([rank, notes.length]);

  expect(merges).toEqual([[size - 1, size]]);
  expect(vi.mocked(fs.readdirSync).mock.calls.length).toBeLessThan(4);
  for (const read of [entries, vi.mocked(fs.readFileSync)]) {
    expect(read.mock.calls.length).toBeGreaterThan(size);
    expect(read.mock.calls.length).toBeLessThan(4 * size);
  }
  expect(fs.readdirSync(directory)).toEqual([]);
});
