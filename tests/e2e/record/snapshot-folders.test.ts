// A folder of snapshots and final files holds each record of the run once.
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/index.js';
import { type Run, tempFolder } from '../../support/index.js';
import { ctl, newSession, startServer } from '../../support/programs/server.js';
import { refusal, reportOn, succeeding } from '../../support/subcommands.js';

/** Each round fits in the flight recorder, and all of them do not. */
const [ROUNDS, MARKS, KERNELS] = [6, 6000, 5];
let run: Run;

beforeAll(async () => {
  const name = newSession();
  const formats = ['-o', 'run', '-f', 'capture', 'json', 'rocpd', 'csv'];
  const server = await startServer([
    '--hip-trace',
    '--max-capture-size',
    '1M',
    '--session',
    name,
    ...formats,
  ]);
  for (let round = 1; round <= ROUNDS; round++) {
    for (const request of [`marks ${MARKS}`, `kernels ${KERNELS}`]) await server.serve(request);
    if (round < ROUNDS) expect((await ctl(name, 'snapshot')).stderr).toBe('');
  }
  run = await server.end();
  expect(run.stderr).toContain('flight recorder');
});

function copyOf(names: RegExp, rename = (name: string) => name): string {
  const folder = tempFolder();
  for (const name of readdirSync(run.folder).filter((it) => names.test(it)))
    copyFileSync(join(run.folder, name), join(folder, rename(name)));
  return folder;
}

async function expectRounds(folder: string, rounds: number): Promise<void> {
  const opened = await openTrace(folder);
  const records = [...opened.records()];
  opened.close();
  const marks = records.flatMap((it) =>
    it.type === 'marker' && /^\d+$/.test(it.message ?? '') ? it.correlationId : [],
  );
  expect([marks.length, new Set(marks).size]).toEqual([rounds * MARKS, rounds * MARKS]);
  // The server launches one as it starts.
  expect(records.filter(({ type }) => type === 'dispatch')).toHaveLength(rounds * KERNELS + 1);
  const loads = records.flatMap((it) =>
    it.type === 'codeObject' && it.action === 'load' ? it.codeObjectId : [],
  );
  expect(loads).toEqual([...new Set(loads)]);
}

test.each([/./, /capture$/, /json$/, /db$/, /(csv|info)$/, /csv$/])(
  'snapshots make up for what the flight recorder dropped, in the files that match %s',
  (names) => expectRounds(copyOf(names), ROUNDS),
);

test.each([/snapshot.*capture$/, /snapshot.*json$/])(
  'snapshots alone add up, in the files that match %s',
  (names) => expectRounds(copyOf(names), ROUNDS - 1),
);

test('snapshots are known by their content too', () =>
  expectRounds(
    copyOf(/capture$/, (name) => name.replace('snapshot', 'part')),
    ROUNDS,
  ));

test('a report says what is left out, and a gate on counts refuses it', async () => {
  expect(await reportOn(run.folder)).toMatchObject({
    runs: 1,
    processes: { length: 1 },
    filtered: ['the bounds of a snapshot'],
    overwritten: { maxCaptureBytes: 1 << 20 },
  });
  expect((await succeeding('report', run.folder)).stdout).toMatch(/at\s+least\s+the\s+last/);
  expect((await succeeding('merge', run.folder, '-d', tempFolder())).stderr).toContain('from 1 process\n');
  const final = run.file('run_results.capture');
  expect(await refusal(2, 'diff', final, final, '--max-count-increase', '0%')).toContain('flight recorder');
});

test('--kernel-iteration-range is a problem where the earlier launches are gone', async () => {
  const flags = ['--kernel-iteration-range', '2-3', '-f', 'json', '-d'];
  for (const [name, complete] of Object.entries({
    snapshot000001: true,
    snapshot000002: false,
    run: false,
  })) {
    const folder = tempFolder();
    const { stderr } = await succeeding('convert', run.file(`${name}_results.capture`), ...flags, folder);
    expect(stderr.includes('incomplete: --kernel-iteration-range chose other launches')).toBe(!complete);
    expect(await reportOn(folder)).toMatchObject({ complete });
  }
});

test('ctl says so of a snapshot that the run filters', async () => {
  const name = newSession();
  const server = await startServer(['--session', name, '--kernel-iteration-range', '1-2']);
  expect((await ctl(name, 'snapshot')).stderr).toBe('');
  await server.serve('kernels 3');
  expect((await ctl(name, 'snapshot')).stderr).toContain('chose other launches');
  expect(await reportOn((await server.end()).folder)).toMatchObject({ complete: true });
});
