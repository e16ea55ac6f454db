// Libraries in files of other names, as wheels and vendors' bundles have them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { capturedCalls } from '../../support/captured-calls.js';
import {
  buildApp,
  findRoctx,
  newestRuntime,
  runtimesWithCallback,
  tempFolder,
  trace,
} from '../../support/index.js';
import { libraryCalls, newerRoctxStandIn } from '../../support/programs/library-stand-ins.js';

const patchelf = async (...args: string[]): Promise<string> => (await execa('patchelf', args)).stdout;

async function renamed(library: string): Promise<string> {
  const copy = join(tempFolder(), 'libother.so');
  await patchelf('--set-soname', 'libother.so', '--output', copy, library);
  return copy;
}

/** A copy of `program` that is linked to `library` in place of the one whose name has `part`. */
async function relinked(program: string, part: string, library?: string): Promise<string> {
  const copy = join(tempFolder(), 'program');
  const [needed] = (await patchelf('--print-needed', program)).split('\n').filter((it) => it.includes(part));
  await patchelf('--replace-needed', needed, await renamed(library ?? needed), '--output', copy, program);
  await execa('chmod', ['+x', copy]);
  return copy;
}

async function callsOf(flag: string, command: string[]): Promise<string[]> {
  const run = await trace([flag], command);
  expect(run.stderr).toContain('complete: no record was lost');
  return capturedCalls(run).map(({ name }) => name);
}

describe.each(runtimesWithCallback)('HIP $version', (runtime) => {
  test('linked to a plugin', async () => {
    const loader = await buildApp('load_plugin', { runtime });
    const plugin = await buildApp('one_kernel', { runtime, shared: true });
    const other = await relinked(plugin, 'libamdhip64', runtime.hipLibrary);
    expect(await callsOf('--hip-trace', [loader, 'local', other])).toEqual(
      await callsOf('--hip-trace', [loader, 'local', plugin]),
    );
  });

  test('reached by dlopen and dlsym', async () => {
    const command = [await buildApp('hip_by_handle', { runtime }), await renamed(runtime.hipLibrary)];
    expect(await callsOf('--hip-trace', command)).toEqual(['hipPeekAtLastError', 'hipSetDevice']);
  });

  test('without the symbol by which we know it, as when linked statically, it is said to be missing', async () => {
    const library = await renamed(runtime.hipLibrary);
    const bytes = readFileSync(library, 'latin1').replaceAll('hipApiName\0', 'hipApiNone\0');
    writeFileSync(library, bytes, 'latin1');
    const run = await trace(['--hip-trace'], [await buildApp('hip_by_handle', { runtime }), library]);
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.stderr).toContain(`HIP (${library}) is linked into that file without its symbols`);
  });
});

test.each(['rccl', 'rocdecode', 'rocjpeg'])('a stand-in for %s', async (table) => {
  const [program] = await libraryCalls(table, 'TABLE', 'linked');
  expect(await callsOf(`--${table}-trace`, [await relinked(program, `lib${table}`)])).toEqual(
    await callsOf(`--${table}-trace`, [program]),
  );
});

test('libroctx64, linked to a plugin that is loaded deepbind', async () => {
  const library = String(findRoctx()?.library);
  const loader = [await buildApp('load_plugin'), 'deepbind'];
  const plugin = await buildApp('roctx_calls', { shared: true, flags: [library] });
  expect(await callsOf('--marker-trace', [...loader, await relinked(plugin, 'libroctx64', library)])).toEqual(
    await callsOf('--marker-trace', [...loader, plugin]),
  );
});

test('a stand-in for the newer roctx, linked to a program', async () => {
  const flags = ['-DNEWER', await newerRoctxStandIn()];
  const program = await buildApp('roctx_calls', { runtime: newestRuntime, flags });
  expect(await callsOf('--marker-trace', [await relinked(program, 'sdk-roctx')])).toEqual(
    await callsOf('--marker-trace', [program]),
  );
});

test.each(runtimesWithCallback.filter(({ version }) => version === '5.7'))(
  'HIP 5 then shows no arguments, and its streams are said to be in doubt',
  async (runtime) => {
    const program = await buildApp('launches', { runtime, link: ['hip', 'roctx'] });
    const command = [await relinked(program, 'libamdhip64', runtime.hipLibrary), 'eight'];
    const run = await trace(['--kernel-trace'], command, { runtime });
    expect(run.stderr).toMatch(/incomplete: .*STREAMS MAY BE WRONG/);
  },
);
