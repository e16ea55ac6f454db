// A trace that lacks records on purpose says so wherever it is read.
import { cpSync, readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/index.js';
import { buildApp, type Run, tempFolder, trace } from '../../support/index.js';
import { diffOf, refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

const FORMATS = ['-o', 'run', '-f', 'capture', 'json', 'rocpd', 'csv'];
const KERNEL_FILTER = '--kernel-iteration-range 1-300';
let waits: Run;
let switches: string;

beforeAll(async () => {
  const faults = await buildApp('faults', { link: ['hip', 'roctx'] });
  switches = await buildApp('switches', { link: ['hip', 'roctx'] });
  waits = await trace([...KERNEL_FILTER.split(' '), ...FORMATS], [faults, 'excess-sync', 'faulty']);
});

/** A folder with the run's CSV files and its run file. */
function csvOnly(): string {
  const folder = tempFolder();
  cpSync(waits.folder, folder, { recursive: true, filter: (path) => !path.includes('_results.') });
  return folder;
}

test.each(['results.json', '.db', '.csv'])(
  'a kernel filter is named by every reader of %s',
  async (ending) => {
    const path = ending === '.csv' ? csvOnly() : waits.file(ending);
    const said = `iltered: records were left out by ${KERNEL_FILTER}`;
    const page = saved('report.html', '');
    expect((await succeeding('report', path, '--html', page)).stdout).toContain(said);
    expect(readFileSync(page, 'utf8')).toContain(said);
    expect((await succeeding('report', path, '--markdown')).stdout).toContain(said);
    expect((await succeeding('query', path, 'SELECT 1')).stderr).toContain(said);
    expect((await succeeding('convert', path, '-S')).stderr).toContain(said);
    const merged = await succeeding('merge', path, '-f', 'rocpd');
    expect(merged.stderr).toContain(said);
    const baseline = saved('baseline.json', JSON.stringify(await reportOn(merged.file('.db'))));
    expect((await succeeding('diff', baseline, waits.file('.capture'))).stdout).toContain(`BASE, f${said}`);
    const opened = await openTrace(path);
    opened.close();
    expect(opened.verdict).toEqual({ complete: true, problems: [], filtered: [KERNEL_FILTER] });
  },
);

test('nothing is concluded from kernels that were left out', async () => {
  const whole = await reportOn(waits.file('.capture'));
  expect(whole).toMatchObject({ filtered: [], gpus: { length: 1 } });
  expect(whole.findings.map(({ rule }) => rule)).toContain('excess-sync');
  const filtered = await reportOn(waits.file('.db'));
  expect(filtered).toMatchObject({ complete: true, gpus: null, kernels: [{ calls: 300 }], findings: [] });
  const gate = ['--max-count-increase', '0%'];
  expect(await refusal(2, 'diff', waits.file('.capture'), waits.file('.db'), ...gate)).toContain(
    KERNEL_FILTER,
  );
  expect(await diffOf(waits.file('results.json'), waits.file('.db'), ...gate)).toMatchObject({
    passed: true,
    left_out: { new: { filtered: [KERNEL_FILTER] } },
  });
});

test('without its frees, a trace has no peak of memory', async () => {
  const converted = await succeeding(
    'convert',
    waits.file('.capture'),
    ...'--allocations-only -f json -o a'.split(' '),
  );
  expect(await reportOn(converted.folder)).toMatchObject({ filtered: ['--allocations-only'], memory: null });
});

test.each([
  ['--api-exclude-regex Launch', '1', '--api-exclude-regex Launch'],
  ['--capture-range s:1-2', 'push s 1 pop 2', '--capture-range s:1-2'],
  ['--selected-regions', '1 resume 2', '--selected-regions'],
  ['--trace-start off', '1 resume 2', '--trace-start off'],
  ['-P 0:1000:1', '1', '--collection-period 0:1000:1'],
  ['--kernel-trace', '1 pause 2', "the program's pauses"],
])('%s on `%s` is in the verdict of each file', async (flags, script, filter) => {
  const run = await trace(
    [...flags.split(' '), '--manifest', 'm.json', ...FORMATS],
    [switches, ...script.split(' ')],
  );
  expect(run.stderr).toContain(`filtered: records were left out by ${filter}\n`);
  expect(JSON.parse(readFileSync(run.file('m.json'), 'utf8'))).toMatchObject({ filtered: [filter] });
  for (const ending of ['.capture', 'results.json', '.db']) {
    const opened = await openTrace(run.file(ending));
    opened.close();
    expect(opened.verdict.filtered).toEqual([filter]);
  }
});

test('the files of a run tell that --minimum-output-data left another process out', async () => {
  const script = `"$0" 1; "$0" ${'1 '.repeat(100)}`;
  const run = await trace(
    ['--kernel-trace', '--minimum-output-data', '4', '-f', 'json'],
    ['sh', '-c', script, switches],
  );
  expect(await reportOn(run.folder)).toMatchObject({
    filtered: ['--minimum-output-data'],
    kernels: [{ calls: 100 }],
  });
});

test('one CSV file of several is not the whole run, and renaming without ranges is no secret', async () => {
  const run = await trace(['--hip-trace', '--kernel-trace'], [switches, 'push', 's', '1', 'pop']);
  expect(await reportOn(run.file('kernel_trace.csv'))).toMatchObject({
    filtered: ['the choice of CSV files'],
  });
  expect((await succeeding('report', run.folder, '--kernel-rename')).stderr).toContain(
    'no kernel inside a range',
  );
  expect((await succeeding('report', waits.folder, '--kernel-rename')).stderr).toBe('');
});
