// The run file: which files are of one run, and what its verdict was.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { Folder } from '../../support/folder.js';

const KILLED = 'ranges 3; kill -KILL $$';
const PASSED_OVER = expect.stringContaining('an earlier run under the same name left');

function edit({ path }: Folder, name: string, change: (text: string) => string): void {
  writeFileSync(join(path, name), change(readFileSync(join(path, name), 'utf8')));
}

describe('the verdict of CSV files', () => {
  test('three programs in turn under one launcher are one run', async () => {
    const folder = new Folder();
    await folder.trace('-f csv', 'ranges 1; ranges 2; ranges 4');
    expect(await folder.read()).toEqual({ records: 7, runs: 1, complete: true, notes: '' });
  });

  test('those of a killed run are incomplete: named, copied, gzipped or converted', async () => {
    const folder = new Folder();
    await folder.trace('-d a -o t -f csv json', KILLED);
    await folder.cli('convert a/t_results.json -d b && rm a/*.json && mkdir c && cp a/* c && gzip c/*.csv');
    await folder.cli('convert a -d d');
    for (const input of ['a', 'a/t_marker_api_trace.csv', 'b', 'c', 'd'])
      expect((await folder.cli(`diff ${input} ${input}`, 2)).stderr).toContain('killed by SIGKILL');
  });

  test('a filter is told until they are written again without it', async () => {
    const folder = new Folder();
    await folder.trace('-o t -f capture', 'ranges 3');
    const report = async () => (await folder.cli('report t_marker_api_trace.csv')).stdout;
    await folder.cli('convert t_results.capture --kernel-include-regex gemm');
    await folder.cli('convert t_results.capture -f pftrace');
    expect(await report()).toContain('--kernel-include-regex gemm');
    await folder.cli('convert t_results.capture');
    expect(await report()).not.toContain('gemm');
  });

  test('a CSV file that was edited is no longer called complete', async () => {
    const folder = new Folder();
    await folder.trace('-o t -f csv', 'ranges 3');
    edit(folder, 't_marker_api_trace.csv', (text) => text.replace(/.*\n$/, ''));
    expect(await folder.read()).toMatchObject({ complete: null, notes: expect.stringContaining('changed') });
  });

  test('one that was saved again keeps its problems and filters, and one of another run takes neither', async () => {
    const folder = new Folder();
    await folder.trace('-d a -o t -f csv --kernel-trace --kernel-include-regex gemm', KILLED);
    edit(folder, 'a/t_marker_api_trace.csv', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`);
    expect((await folder.cli('diff a a', 2)).stderr).toContain('killed by SIGKILL');
    expect((await folder.cli('report a')).stdout).toContain('--kernel-include-regex gemm');
    await folder.trace('-d b -o t -f csv', 'ranges 2');
    await folder.cli('diff b b && cp b/t_marker_api_trace.csv a');
    expect(await folder.read('a')).toMatchObject({ records: 2, complete: null });
  });

  test.each([
    ['edited', (text: string) => text.replace('"turn": 1', '"turn": 2')],
    ['cut', (text: string) => text.slice(0, 200)],
  ])('a run file that was %s does not let them pass diff', async (_, change) => {
    const folder = new Folder();
    await folder.trace('-o t -f csv', KILLED);
    edit(folder, 't_run.info', change);
    expect(await folder.read()).toMatchObject({ records: 3, complete: false });
    expect((await folder.cli('diff . .', 2)).stderr).toContain('t_run.info holds the verdict');
  });

  test('the run file may be saved again by an editor or by git', async () => {
    const folder = new Folder();
    await folder.trace('-o t -f csv', KILLED);
    const path = join(folder.path, 't_run.info');
    const text = readFileSync(path, 'utf8');
    for (const saved of [
      `\ufeff${text.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\ufeff${text}`, 'utf16le'),
      JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(text)).reverse())),
    ]) {
      writeFileSync(path, saved);
      expect(await folder.read()).toMatchObject({ complete: false, notes: '' });
    }
  });

  test('the run file holds no argument or other variable, whatever is recorded', async () => {
    const folder = new Folder();
    await folder.trace('-o t -f csv --record-environment', 'ranges 3 # hunter2', { HIP_WORD: 'hunter2' });
    expect(readFileSync(join(folder.path, 't_run.info'), 'utf8')).not.toContain('hunter2');
  });

  test('a stored run file of version 1 still gives it', async () => {
    const folder = new Folder();
    cpSync(join(projectRoot, 'tests/fixtures/run-file-1'), folder.path, { recursive: true });
    expect(await folder.read()).toEqual({ records: 3, runs: 1, complete: false, notes: PASSED_OVER });
  });
});

describe('leftovers', () => {
  test.each(['this release', '0.1.0'])('of %s are passed over and kept, unless named', async (release) => {
    const folder = new Folder();
    await folder.trace('-o t -f csv json capture', 'ranges 160');
    if (release === '0.1.0') folder.removeRunFiles();
    await folder.trace('-o t -f csv', 'ranges 1');
    await folder.trace('-o t -f csv', 'ranges 50');
    const last = { records: 50, runs: 1, complete: true, notes: PASSED_OVER };
    expect(await folder.read()).toEqual(last);
    expect(await folder.read('*')).toEqual(last);
    expect(await folder.read('t_results.capture')).toMatchObject({
      records: 160,
      notes: expect.stringContaining('this is not the last run'),
    });
    const copy = new Folder();
    await execa('sh', ['-c', 'cp "$0"/* "$1"', folder.path, copy.path]);
    expect(await copy.read()).toEqual(last);
  });

  test.each(['this release', '0.1.0'])('with pids, of %s, are too', async (release) => {
    const folder = new Folder();
    await folder.trace('-o t', 'ranges 10; ranges 20');
    if (release === '0.1.0') folder.removeRunFiles();
    await folder.trace('-o t -f csv', 'ranges 1; ranges 2');
    expect(await folder.read()).toEqual({ records: 3, runs: 1, complete: true, notes: PASSED_OVER });
    await folder.trace('-o t -f csv', 'ranges 5');
    expect(await folder.read()).toMatchObject({ records: 5, runs: 1 });
  });

  test('so is a domain that the new run lacks, until something else writes it', async () => {
    const folder = new Folder();
    const stored = (name: string) => join(projectRoot, 'tests/fixtures/capture-1', `version-1_${name}.csv`);
    cpSync(stored('kernel_trace'), join(folder.path, 't_kernel_trace.csv'));
    await folder.trace('-o t -f csv', 'ranges 5');
    expect(await folder.read()).toEqual({ records: 5, runs: 1, complete: true, notes: PASSED_OVER });
    edit(folder, 't_kernel_trace.csv', (text) => `${text}\n`);
    const mixed = await folder.read();
    expect([mixed.records > 5, mixed.complete]).toEqual([true, null]);
  });

  test.each(['-o t', '-o t%rank%', '-d %rank% -o t'])(
    'under %s, 2 ranks after 4 are merged alone',
    async (name) => {
      const folder = new Folder();
      await folder.job(name, 4, 10);
      await folder.cli('merge . -f rocpd');
      await folder.job(name, 2, 1);
      for (const inputs of ['.', '$(find . -name "*.capture")'])
        expect((await folder.cli(`merge ${inputs} -d .out`)).stderr).toContain(
          'records: 2 MARKER_API, from 2 processes',
        );
    },
  );

  test('so are they with the launcher inside', async () => {
    const folder = new Folder();
    const job = (size: number) =>
      `for r in $(seq 0 ${size - 1}); do RANK=$r WORLD_SIZE=${size} ranges ${size}; done`;
    await folder.trace('-o t', job(4));
    await folder.trace('-o t', job(2));
    expect((await folder.cli('merge .')).stderr).toContain('records: 4 MARKER_API, from 2 processes');
  });

  test('an old rank does not fill the gap in a new job of the same size', async () => {
    const folder = new Folder();
    await folder.job('-o t -f csv', 3, 10);
    await folder.job('-o t -f csv', 3, 1, [0, 1]);
    expect(await folder.read()).toMatchObject({ records: 2, notes: PASSED_OVER });
    await folder.job('-o t -f csv', 3, 100);
    expect(await folder.read()).toEqual({ records: 300, runs: 1, complete: true, notes: '' });
  });

  test('after a run that traced nothing, diff has nothing to compare', async () => {
    const folder = new Folder();
    await folder.trace('-d a -o t', 'ranges 3');
    await folder.trace('-d a -o t', 'true');
    expect((await folder.cli('diff a a', 2)).stderr).toContain('The last run there wrote no records.');
    const capture = 'a/t_results.capture';
    expect((await folder.cli(`diff ${capture} ${capture}`, 2)).stderr).toContain("is an earlier run's");
    await folder.trace('-d b', 'ranges 3');
    await folder.cli(`diff ${capture} b`);
  });

  test('under the default names, such a run leaves nothing', async () => {
    const folder = new Folder();
    await folder.trace('', 'true');
    expect(folder.files()).toEqual([]);
  });

  test('runs under different names all count, and so do files that were renamed', async () => {
    const folder = new Folder();
    await folder.trace('-o t', 'ranges 1');
    await execa('sh', ['-c', 'for f in t_*; do mv $f base_$f; done'], { cwd: folder.path });
    await folder.trace('-o t_rank1', 'ranges 2');
    await folder.trace('-o t', 'ranges 4');
    await folder.trace('-o t%pid%', 'ranges 8');
    await folder.trace('-o t%pid%', 'ranges 16');
    await folder.trace('', 'ranges 32');
    expect(await folder.read()).toEqual({ records: 63, runs: 6, complete: true, notes: '' });
  });
});
