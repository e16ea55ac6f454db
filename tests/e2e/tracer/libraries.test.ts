// RCCL, rocDecode and rocJPEG, through stand-ins that are built from the API tables.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { capturedCalls } from '../../support/captured-calls.js';
import { FIVE_FORMATS, readFiveFormats } from '../../support/checks/five-formats.js';
import { type Run, trace, untraced } from '../../support/index.js';
import { libraryCalls } from '../../support/programs/library-stand-ins.js';
import { readChrome } from '../../support/readers/chrome.js';
import { namedRecords, readResults } from '../../support/readers/json.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { query } from '../../support/readers/rocpd.js';

const COMPLETE = 'complete: no record was lost';

/** Each call's name and arguments, as the program prints them. */
const printed = ({ stdout }: Run) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t').slice(0, -1));

async function expectEveryCall(flags: string[], command: string[]): Promise<void> {
  const run = await trace([...flags, '-f', 'capture'], command);
  expect(run.stderr).toContain(COMPLETE);
  expect(run.stdout).toBe((await untraced(command)).stdout);
  const calls = capturedCalls(run).map((call) => [
    call.name,
    ...(call.arguments ?? []).map(({ value, result }) => String(result ?? value)),
  ]);
  expect(calls).toEqual(printed(run));
}

describe.each(['rccl', 'rocdecode', 'rocjpeg'])('a stand-in for %s', (table) => {
  test.each(['HANDSHAKE', 'TABLE'] as const)(
    'built with %s: every call, with its arguments',
    async (build) => {
      await expectEveryCall([`--${table}-trace`], await libraryCalls(table, build, 'linked'));
    },
  );

  test('is in every format and in the statistics, under -r', async () => {
    const flags = ['-r', '--stats', '-S', '-o', 'run', '-f', ...FIVE_FORMATS, 'chrome'];
    const run = await trace(flags, await libraryCalls(table, 'TABLE', 'linked'));
    const names = printed(run).map(([name]) => name);
    const views = await readFiveFormats(join(run.folder, 'run'));
    const shown = (format: (typeof FIVE_FORMATS)[number]) =>
      views[format].map(({ category, name, start, end, thread }) => [category, name, start, end, thread]);
    expect(views.csv.map(({ category, name }) => [category, name])).toEqual(
      names.map((name) => [`${table}_api`, name]),
    );
    for (const format of FIVE_FORMATS) expect(shown(format), format).toEqual(shown('csv'));
    expect(readChrome(run.file('.chrome.json')).slices.map(({ name }) => name)).toEqual(names);
    expect(schemaErrors(readFileSync(run.file('results.json'), 'utf8'))).toEqual([]);
    expect(
      run
        .csv(`${table}_api_stats`)
        .map(({ Name }) => Name)
        .sort(),
    ).toEqual([...names].sort());
    expect(run.stderr).toContain(`${table.toUpperCase()}_API`);

    const counts = printed(run).map((words) => words.length - 1);
    const records = namedRecords(readResults(run.file('results.json')), `${table}_api`);
    expect(records.map(({ args }) => args.length)).toEqual(counts);
    const [{ total }] = query(run.file('.db'), 'SELECT count(*) AS total FROM region_args');
    expect(Number(total)).toBe(counts.reduce((sum, count) => sum + count));
  });
});

test.each([
  ['HANDSHAKE', 'handle'],
  ['HANDSHAKE', 'local'],
  ['HANDSHAKE', 'deepbind'],
  ['TABLE', 'handle'],
  ['TABLE', 'local'],
  ['TABLE', 'deepbind'],
] as const)('a stand-in for RCCL built with %s, reached by %s, under -s', async (build, way) => {
  await expectEveryCall(['-s'], await libraryCalls('rccl', build, way));
});

test('a stack behind the arguments changes none of them', async () => {
  await expectEveryCall(['--call-stacks'], await libraryCalls('rccl', 'TABLE', 'linked'));
});

test('a library that was not asked for is left alone', async () => {
  const run = await trace(['-r', '--rccl-trace=no'], await libraryCalls('rccl', 'TABLE', 'linked'));
  expect(run.exitCode).toBe(0);
  expect(run.stderr).toContain('no trace:');
});

test('a release without a table runs, and is said to be missing', async () => {
  const command = await libraryCalls('rccl', 'NO_TABLE', 'linked');
  const run = await trace(['--rccl-trace'], command);
  expect(run.stdout).toBe((await untraced(command)).stdout);
  expect(run.stderr).toMatch(/RCCL \(.*librccl_stand_in.so\) has no dispatch table/);
});

test("a handshake gives the library's version to --runtime-init-trace", async () => {
  const run = await trace(
    ['--runtime-init-trace', '-f', 'csv'],
    await libraryCalls('rccl', 'HANDSHAKE', 'linked'),
  );
  expect(run.csv('runtime_initialization_trace')).toMatchObject([
    { Function: 'RUNTIME_INITIALIZATION_RCCL', Version: '6.4.0' },
  ]);
});
