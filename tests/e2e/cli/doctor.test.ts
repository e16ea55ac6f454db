// The doctor's answers, beside those of real runs.
import { chmodSync, copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasDispatchTable } from '../../support/captured-calls.js';
import {
  buildApp,
  newestRuntime,
  type RunOptions,
  rocprofTs,
  runtimesWithCallback,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { handshakeRuntime } from '../../support/programs/handshake.js';
import { installedPrefix, withFittingProbe } from '../../support/programs/other-glibc.js';
import { unpacked } from '../../support/toolchain.js';

const doctor = (words: string[], options?: RunOptions) => untraced([rocprofTs, 'doctor', ...words], options);

test.each(runtimesWithCallback)('a program on HIP $version', async (runtime) => {
  const how = hasDispatchTable(runtime) ? 'found by a scan' : 'tracer callback';
  const way = new RegExp(`ok +HIP ${runtime.version.slice(0, 3)}\\.\\d+ .* ${how}`);
  const app = await buildApp('one_kernel', { runtime });
  const run = await doctor([app]);
  expect(run.exitCode, run.stdout + run.stderr).toBe(0);
  expect(run.stdout).toMatch(way);
  expect(run.stdout.match(/ok +HSA 1\.\d+.* hands over/g)).toHaveLength(1);
  expect(run.stdout).toMatch(/\/dev\/kfd opens[\s\S]*shared memory[\s\S]*clock source[\s\S]*HSA sees \d GPU/);
  expect([run.files(), run.gpuLog()]).toEqual([[], []]);
  expect((await trace(['--fail-on-incomplete'], [app])).exitCode).toBe(0);
});

const oldHip = join(unpacked('too-old-5.2'), 'lib/x86_64-linux-gnu/libamdhip64.so.5');

test('a HIP that asks for an executable stack, on a glibc that refuses it', async () => {
  const env = { LD_LIBRARY_PATH: join(oldHip, '..'), GLIBC_TUNABLES: undefined };
  const run = await untraced(withFittingProbe([rocprofTs, 'doctor', oldHip], newestRuntime), { env });
  expect(run.stdout).toMatch(/FAULT +HIP .* executable stack .* set GLIBC_TUNABLES=/);
});

test('a program that is linked to such a HIP gets its stack, so the doctor does not blame that', async () => {
  const linkFlags = ['-Wl,--no-as-needed,--allow-shlib-undefined', oldHip];
  const app = await buildApp('roctx_calls', { runtime: newestRuntime, link: ['roctx'], linkFlags });
  const env = { LD_LIBRARY_PATH: join(oldHip, '..'), HIP_VISIBLE_DEVICES: '-1', GLIBC_TUNABLES: undefined };
  const run = await doctor([app], { env });
  expect(run.stdout).toMatch(/FAULT +HIP 5\.2\.\d+ /);
  expect(run.stdout).not.toContain('executable stack');
});

test('HIP 5.2.3 is too old', async () => {
  const env = { LD_LIBRARY_PATH: join(oldHip, '..'), HIP_VISIBLE_DEVICES: '-1' };
  const run = await doctor([oldHip], { env });
  expect(run.exitCode, run.stderr).toBe(1);
  expect(run.stdout).toMatch(/FAULT +HIP 5\.2\.\d+ .* is older than ROCm 5\.4.*Use a newer ROCm/);
});

test('a HIP that makes the handshake', async () => {
  const runtime = await handshakeRuntime();
  const run = await doctor([await buildApp('one_kernel', { runtime })]);
  expect(run.exitCode, run.stdout + run.stderr).toBe(0);
  expect(run.stdout).toMatch(new RegExp(`ok +HIP ${runtime.version}\\d+ .* hands over`));
});

test('without a program it searches, and one runtime that works is enough', async () => {
  const [rocm, python] = [tempFolder(), tempFolder()];
  for (const folder of [join(rocm, 'lib'), join(python, 'torch/lib')]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(rocm, 'lib/libamdhip64.so.6'), 'cut short');
  writeFileSync(join(python, 'torch/__init__.py'), 'raise SystemExit');
  const roctx = join(unpacked('roctx'), 'lib/x86_64-linux-gnu/libroctx64.so.4');
  symlinkSync(roctx, join(python, 'torch/lib/libroctx64.so'));
  const env = { ROCM_PATH: rocm, CONDA_PREFIX: installedPrefix, PYTHONPATH: python };
  const run = await untraced(withFittingProbe([rocprofTs, 'doctor']), { env });
  expect(run.exitCode, run.stdout + run.stderr).toBe(0);
  expect(run.stdout).toMatch(/HIP from ROCM_PATH\n +FAULT .* cannot be loaded: .*too short/);
  expect(run.stdout).toMatch(/HIP from CONDA_PREFIX\n +ok/);
  expect(run.stdout).toMatch(/roctx from python3's PyTorch\n +ok +roctx 4\.1.* tracer callback/);
});

test.each([
  [{ ROCR_VISIBLE_DEVICES: '' }, /FAULT +HSA sees no GPU/],
  [{ TMPDIR: '/nowhere' }, /error: cannot write in \/nowhere/],
])('with %o it names the fault', async (env, expected) => {
  const run = await doctor([await buildApp('one_kernel')], { env });
  expect(run.exitCode).toBe(1);
  expect(run.stdout + run.stderr).toMatch(expected);
});

test('a program that the tracer cannot enter, or that is not there', async () => {
  const app = join(tempFolder(), 'app');
  copyFileSync(await buildApp('one_kernel'), app);
  chmodSync(app, 0o4755);
  const [setuid, absent] = await Promise.all([doctor([app]), doctor(['./absent'])]);
  expect([setuid.exitCode, absent.exitCode]).toEqual([1, 1]);
  expect(setuid.stdout).toMatch(/FAULT .* is setuid/);
  expect(absent.stderr).toBe('rocprof-ts: error: ./absent does not exist. Check the path.\n');
});

test('--help names it', async () => {
  expect((await untraced([rocprofTs, '--help'])).stdout).toMatch(/rocprof-ts doctor +check/);
});
