import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RankMeeting } from '../../../src/cli/run/merge-ranks.js';
import { RankNotes } from '../../../src/cli/run/rank-notes.js';
import { tempFolder } from '../../support/index.js';

vi.mock('node:fs', { spy: true });

function meetingsOf(size: number, directory: string) {
  return Array.from({ length: size }, (_, rank) => {
    const environment = { SLURM_STEP_ID: '0', SLURM_STEP_NUM_TASKS: `${size}`, SLURM_PROCID: `${rank}` };
    const run = {
      launcher: { hostname: `node${rank}`, pid: process.pid, environment },
      settings: { ranks: [] },
    };
    return RankMeeting.of(run as never, { directory, file: 'run' } as never) as RankMeeting;
  });
}

test('of 1,024 ranks only the last merges, and all together read a few notes for each', async () => {
  const [size, directory] = [1024, tempFolder()];
  const meetings = meetingsOf(size, directory);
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

// The last rank runs from start to end between two steps of the one before, at each place in turn.
test('no rank merges a part of the job after another has merged the whole', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  let beforeStep = () => {};
  for (const name of ['get', 'put', 'move', 'take'] as const) {
    const real = RankNotes.prototype[name] as (...words: unknown[]) => never;
    vi.spyOn(RankNotes.prototype, name).mockImplementation(function (this: RankNotes, ...words: unknown[]) {
      beforeStep();
      return real.apply(this, words);
    });
  }

  for (let place = 0; ; place++) {
    const directory = tempFolder();
    const [first, second, last] = meetingsOf(3, directory);
    const arrive = (meeting: RankMeeting) => meeting.arrive(join(directory, 'capture'), []);
    for (const meeting of [first, second]) meeting.enter();
    vi.advanceTimersByTime(60_000);
    await arrive(first).next();

    const merges: Promise<number | undefined>[] = [];
    let steps = 0;
    beforeStep = () => {
      if (steps++ !== place) return;
      last.enter();
      merges.push(
        arrive(last)
          .next()
          .then(({ value }) => value?.length),
      );
    };
    for await (const notes of arrive(second)) merges.push(Promise.resolve(notes.length));
    beforeStep = () => {};
    if (steps <= place) break;

    const sizes = (await Promise.all(merges)).filter(Boolean);
    expect([[3], [2, 3]], `at step ${place}`).toContainEqual(sizes);
    expect(fs.readdirSync(directory)).toEqual([]);
  }
});

/** Ranks 0 and 1 of a job of 4, which have waited long enough for the others. */
function twoOfFour() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const directory = tempFolder();
  const meetings = meetingsOf(4, directory);
  for (const meeting of meetings.slice(0, 2)) meeting.enter();
  vi.advanceTimersByTime(60_000);
  return {
    directory,
    meetings,
    arrive: (rank: number) => meetings[rank].arrive(join(directory, 'capture'), []),
  };
}

test('a rank merges though its program has cleared the folder of notes', async () => {
  const { directory, arrive } = twoOfFour();
  for (const name of fs.readdirSync(directory)) fs.rmSync(join(directory, name), { recursive: true });
  expect((await arrive(0).next()).value).toHaveLength(1);
});

test('a rank does not merge its old list while one that came later merges more', async () => {
  const { meetings, arrive } = twoOfFour();
  await arrive(0).next();
  let later: ReturnType<ReturnType<typeof arrive>['next']> | undefined;
  const move = vi.spyOn(RankNotes.prototype, 'move').mockImplementationOnce(function (
    this: RankNotes,
    ...words
  ) {
    meetings[2].enter();
    later = arrive(2).next();
    this.move(...words);
  });
  onTestFinished(() => move.mockRestore());
  expect((await arrive(1).next()).done).toBe(true);
  expect((await later)?.value).toHaveLength(3);
});
