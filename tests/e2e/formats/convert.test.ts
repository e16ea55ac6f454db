// `convert`, and what all formats share: parallel export, failures and the progress bar.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';
import { withSlowDrafts } from '../../support/slow-drafts.js';

const FORMATS = ['csv', 'json', 'pftrace', 'otf2', 'rocpd', 'chrome', 'legacy-stats'];
const FLAGS = ['--stats', '-T', '-A', 'absolute', '-S', '--summary-output-file', 'summary', '-o', 'x'];

let pipeline: string;
let loop: string;
beforeAll(async () => {
  [pipeline, loop] = await Promise.all([
    buildApp('pipeline', { link: ['hip', 'roctx'] }),
    buildApp('call_loop'),
  ]);
});

const convert = (words: string[], cwd?: string) => untraced([rocprofTs, 'convert', ...words], { cwd });

/** Runs the command that a closing line gives, as a user would paste it. */
function paste({ stderr, folder }: Run, lead: string) {
  const command = new RegExp(`${lead}: (rocprof-ts convert .*)`).exec(stderr)?.[1];
  expect(command, stderr).toBeDefined();
  const env = { PATH: `${dirname(rocprofTs)}:${process.env.PATH}` };
  return untraced(['sh', '-c', command as string], { cwd: folder, env });
}

function expectSameFiles(actual: Run, expected: Run) {
  const names = expected.files().filter((name) => !name.endsWith('.capture'));
  expect(actual.files()).toEqual(names);
  const differing = names.filter(
    (name) => !readFileSync(join(actual.folder, name)).equals(readFileSync(join(expected.folder, name))),
  );
  expect(differing).toEqual([]);
}

test('makes every format, byte for byte as the run did', async () => {
  const flags = [...FLAGS, '-f', ...FORMATS];
  const run = await trace(['-s', ...flags, 'capture'], [pipeline]);
  expect(run.exitCode, run.stderr).toBe(0);
  const converted = await convert([run.file('.capture'), ...flags]);
  expect(converted.exitCode, converted.stderr).toBe(0);
  expect(converted.files()).toEqual(expect.arrayContaining(['x_results.db', 'x_summary.txt']));
  expectSameFiles(converted, run);
});

test('formats that are written in parallel equal those written on one core', async () => {
  const flags = ['-o', 'x', '-f', 'csv', 'pftrace', 'otf2'];
  const run = await trace(['--hip-trace', ...flags, 'capture'], [loop, '300000']);
  expect(run.exitCode, run.stderr).toBe(0);
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] as string;
  expectSameFiles(
    await untraced(['taskset', '-c', core, rocprofTs, 'convert', run.file('.capture'), ...flags]),
    run,
  );
});

test("the last line's command writes the other formats beside the capture", async () => {
  const run = await trace(['--hip-trace', '-d', "it's here", '-o', 'x'], [loop, '3']);
  const converted = await paste(run, 'for other formats');
  expect(converted.exitCode, converted.stderr).toBe(0);
  const endings = ['db', 'json', 'otf2', 'pftrace'];
  expect(converted.files()).toEqual(
    expect.arrayContaining(endings.map((ending) => `it's here/x_results.${ending}`)),
  );
});

test('without -o, it keeps the suffix that told two launchers apart', async () => {
  const run = await trace(['--hip-trace', '-o', 'x', '-f', 'capture'], [loop, '3']);
  renameSync(run.file('.capture'), join(run.folder, 'x_pid7_results.capture'));
  const converted = await convert(['x_pid7_results.capture', '-f', 'json'], run.folder);
  expect(converted.files()).toEqual(['x_pid7_results.capture', 'x_pid7_results.json']);
});

test('a format that fails costs no other, and the last line finishes it', async () => {
  const cwd = tempFolder();
  mkdirSync(join(cwd, 'x_results.json/taken'), { recursive: true });
  const run = await trace(
    ['--hip-trace', '-o', 'x', '--tmp-dir', tempFolder(), '-f', 'json', 'csv', 'rocpd'],
    [loop, '3'],
    { cwd },
  );
  expect(run.exitCode).toBe(3);
  expect(run.stderr).toContain('cannot write x_results.json');
  expect(run.files()).toEqual(expect.arrayContaining(['x_hip_api_trace.csv', 'x_results.db']));
  await untraced(['rm', '-r', 'x_results.json'], { cwd });
  expect((await paste(run, 'To finish')).files()).toContain('x_results.json');
});

test.each([
  [['missing.capture'], 1, /cannot open missing.capture: no such file/],
  [['text'], 1, /text is not a trace that can be read/],
  [['.'], 1, /there is no trace in/],
  [[], 2, /missing required argument/],
  [['-f', 'json', 'text'], 2, /Put the input first/],
  [['text', '-f', 'capture'], 2, /only a run writes a capture/],
  [['text', '--summary-groups', '('], 2, /Invalid regular expression/],
])('refuses %j', async (words, status, message) => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'text'), 'Domain,Function,Process_Id\n');
  const run = await convert(words, cwd);
  expect(run).toMatchObject({ exitCode: status, stderr: expect.stringMatching(message) });
  expect(run.files()).toEqual(['text']);
});

test('a long export shows a bar on a terminal, and none in a log', async () => {
  const run = await trace(['--hip-trace', '-f', 'capture'], [loop, '20000']);
  // The bar comes after half a second, so while the second format is written.
  const words = [
    await withSlowDrafts(600),
    'convert',
    run.file('.capture'),
    '-o',
    'x',
    '-f',
    'pftrace',
    'rocpd',
  ];
  const onTerminal = ['script', '-qec', words.map((word) => `'${word}'`).join(' '), '/dev/null'];
  const [terminal, log] = await Promise.all([
    untraced(onTerminal, { env: { TERM: 'xterm' } }),
    untraced(words),
  ]);
  expect(terminal.stdout).toMatch(/writing \[#*\.*\] \d+%\r.\[Krocprof-ts: Opened/);
  expect(log.stderr).toMatch(/^(rocprof-ts: [^\r[]*\n)+$/);
});

test('a trace with very many names keeps each of them', async () => {
  const many = await buildApp('../bench/programs/many', { link: ['roctx'] });
  const run = await trace(['--marker-trace'], [many, '1', '1', '300000', '300000']);
  expect(run.exitCode, run.stderr).toBe(0);
  const names = readFileSync(run.file('marker_api_trace.csv'), 'utf8').match(/"step \d+"/g);
  expect(new Set(names).size).toBe(300_000);
});
