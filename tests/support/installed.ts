// What every way of installing must give.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FORMATS } from '../../src/formats/registry.js';
import { buildApp } from './apps.js';
import { pathWith } from './path.js';
import { untraced } from './run.js';
import { tempFolder } from './temp.js';

/** Uses each format, and each part that loads a file. `command` is the words that start rocprof-ts. */
export async function expectWorkingCommand(command: string[]): Promise<void> {
  const app = await buildApp('one_kernel');
  const cwd = tempFolder();
  // The doctor takes ldd. There is no compiler, CMake or Python.
  const PATH = pathWith(['ldd']);
  const rocprofTs = async (...words: string[]) => {
    const run = await untraced([...command, ...words], { cwd, env: { PATH } });
    expect(run.exitCode, run.stdout + run.stderr).toBe(0);
    return run;
  };

  const job = { runtime_trace: true, output_file: 'run', output_format: FORMATS };
  writeFileSync(join(cwd, 'jobs.yaml'), `jobs:\n  - ${JSON.stringify(job)}\n`);
  const run = await rocprofTs('-i', 'jobs.yaml', '--fail-on-incomplete', '--', app);
  expect(run.csv('hip_api_trace').map((row) => row.Function)).toContain('hipMalloc');
  expect(run.csv('kernel_trace').map((row) => row.Kernel_Name)).toEqual(['nothing(int*)']);
  expect(readFileSync(run.file('.pftrace'), 'latin1')).toContain('hipMalloc');

  for (const input of [run.file('.db'), run.file('.capture')]) {
    const { stdout } = await rocprofTs('query', input, 'SELECT name FROM kernels', '--json');
    expect(JSON.parse(stdout)).toEqual([{ name: 'nothing(int*)' }]);
  }
  writeFileSync(join(cwd, 'baseline.json'), (await rocprofTs('report', run.file('.db'), '--json')).stdout);
  await rocprofTs('diff', 'baseline.json', run.file('.db'));

  await rocprofTs('report', run.file('.db'), '--html', 'page.html');
  const page = readFileSync(run.file('page.html'), 'utf8');
  expect(page).toContain('nothing(int*)');
  expect(page).toContain('uPlot');

  writeFileSync(join(cwd, 'jobs.json'), '{"jobs": [{"kokkos_trace": true, "output_file": "second"}]}');
  await rocprofTs('-i', 'jobs.json', '--', app);
  expect((await rocprofTs('doctor', app)).stdout).toMatch(/HSA sees \d GPU/);
}
