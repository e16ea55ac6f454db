// Every way in which a program can reach HIP.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { catalog } from '../../../src/model/catalog/catalog.js';
import { downloaded } from '../../setup/downloads.mjs';
import { capturedCalls, hasDispatchTable } from '../../support/captured-calls.js';
import {
  buildApp,
  type Run,
  type Runtime,
  runtimesWithCallback,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { buildWithRegister, handshakeRuntime } from '../../support/programs/handshake.js';

const COMPLETE = 'complete: no record was lost';
const HIP_ERROR_INVALID_DEVICE = 101;

function functionsOf(run: Run): string[] {
  expect(run.exitCode, run.stderr).toBe(0);
  return capturedCalls(run).map(({ name }) => name);
}

/** Linked to HSA, because RTLD_DEEPBIND would lead a later-loaded one past the virtual GPU. */
function pluginLoader(runtime: Runtime, libraries: string[] = []): Promise<string> {
  return buildApp('load_plugin', { runtime, link: ['hsa'], flags: ['-Wl,--no-as-needed', ...libraries] });
}

const LAUNCH = ['__hipPushCallConfiguration', '__hipPopCallConfiguration', 'hipLaunchKernel'];
const WORK = ['hipMalloc', ...LAUNCH, 'hipDeviceSynchronize', 'hipFree'];
const ONE_KERNEL = ['__hipRegisterFatBinary', '__hipRegisterFunction', ...WORK, '__hipUnregisterFatBinary'];

const handshaking = await handshakeRuntime();

describe.each([
  ...runtimesWithCallback.map((runtime) => ({ name: runtime.version, runtime })),
  { name: `${handshaking.version} with the handshake`, runtime: handshaking },
])('HIP $name', ({ runtime }) => {
  const oneKernel = hasDispatchTable(runtime) ? ONE_KERNEL : WORK;
  const byHandle = ['hipPeekAtLastError', 'hipSetDevice'];

  async function traceCopies(count: number): Promise<Run> {
    const copies = Array.from({ length: count - 1 }, () =>
      join(tempFolder(), `libamdhip64-1a2b3c.so.${runtime.version}.0`),
    );
    for (const copy of copies) copyFileSync(runtime.hipLibrary, copy);
    const app = await buildApp('hip_by_handle', { runtime });
    const run = await trace(['--hip-trace'], [app, runtime.hipLibrary, ...copies]);
    expect(run.stdout, run.stderr).toBe(`0 ${HIP_ERROR_INVALID_DEVICE}\n`.repeat(count));
    return run;
  }

  test('linked', async () => {
    const run = await trace(['--hip-trace'], [await buildApp('one_kernel', { runtime })]);
    expect(functionsOf(run)).toEqual(oneKernel);
    expect(run.stderr).toContain(COMPLETE);
  });

  test.each([
    ['--hip-runtime-trace', 'hip'],
    ['--hip-compiler-trace', '__hip'],
  ])('%s takes only its own table', async (flag, prefix) => {
    const run = await trace([flag], [await buildApp('one_kernel', { runtime })]);
    expect(functionsOf(run)).toEqual(oneKernel.filter((name) => name.startsWith(prefix)));
  });

  test.each(['local', 'deepbind'])('linked to a plugin that is loaded %s', async (mode) => {
    const plugin = await buildApp('one_kernel', { runtime, shared: true });
    const loader = mode === 'local' ? buildApp('load_plugin', { runtime }) : pluginLoader(runtime);
    const run = await trace(['--hip-trace'], [await loader, mode, plugin]);
    expect(functionsOf(run)).toEqual(oneKernel);
    expect(run.stderr).toContain(COMPLETE);
  });

  test("used by a library's constructor, before main", async () => {
    const plugin = await buildApp('one_kernel', { runtime, shared: true });
    const early = await buildApp('run_before_main', { runtime, shared: true, flags: [plugin] });
    const app = await buildApp('no_gpu', { runtime, flags: ['-Wl,--no-as-needed', early] });
    const run = await trace(['--hip-trace', '--kernel-trace'], [app]);
    expect(functionsOf(run)).toEqual(oneKernel);
    expect(run.csv('kernel_trace')).toMatchObject([{ Kernel_Name: 'nothing(int*)' }]);
    expect(run.stderr).toContain(COMPLETE);
  });

  test('reached by dlopen and dlsym', async () => {
    const run = await traceCopies(1);
    expect(functionsOf(run)).toEqual(byHandle);
    expect(run.stderr).toContain(COMPLETE);
  });

  test('reached by dlsym from many threads at once', async () => {
    const app = await buildApp('hip_by_handle_at_once', { runtime, flags: ['-pthread'] });
    const run = await trace(['--hip-trace'], [app, runtime.hipLibrary]);
    expect(functionsOf(run)).toEqual(Array(8).fill('hipPeekAtLastError'));
  });

  test('loaded twice', async () => {
    const run = await traceCopies(2);
    expect(functionsOf(run)).toEqual([...byHandle, ...byHandle]);
    expect(capturedCalls(run).flatMap((call) => call.arguments?.map(({ value }) => value))).toEqual([
      101, 102,
    ]);
    expect(run.stderr).toContain(COMPLETE);
  });

  test("the exports that HIP 5's programs call are traced, and give what they would", async () => {
    const command = [await buildApp('older_exports', { runtime, link: ['hip'] })];
    const run = await trace(['--hip-trace'], command);
    expect(run.stdout).toBe('0 0 64\n');
    const outermost = capturedCalls(run).filter(({ ancestor }) => !ancestor);
    expect(outermost.map(({ name }) => name.replace('R0000', ''))).toEqual([
      'hipGetDeviceProperties',
      'hipChooseDevice',
      'hipGetDeviceProperties',
    ]);
  });

  test('another tracer that takes the callback makes the run incomplete only if calls are lost', async () => {
    const run = await trace(['--hip-trace'], [await buildApp('takes_callback', { runtime, link: ['hip'] })]);
    expect(functionsOf(run)).toHaveLength(hasDispatchTable(runtime) ? 2 : 1);
    expect(run.stderr).toMatch(hasDispatchTable(runtime) ? COMPLETE : /incomplete: HIP .* another took it/);
  });

  test('a third copy runs, and is said to be missing', async () => {
    const run = await traceCopies(3);
    expect(functionsOf(run)).toEqual([...byHandle, ...byHandle]);
    expect(run.stderr).toMatch(/incomplete: HIP \(.*libamdhip64-1a2b3c.*\) is one copy more/);
  });
});

test.each(runtimesWithCallback.filter(({ version }) => version === '5.7'))(
  'HIP 5 under a name without its version is traced without arguments',
  async (runtime) => {
    const copy = join(tempFolder(), 'libamdhip64.so');
    copyFileSync(runtime.hipLibrary, copy);
    const run = await trace(['--hip-trace'], [await buildApp('hip_by_handle', { runtime }), copy]);
    expect(functionsOf(run)).toEqual(['hipPeekAtLastError', 'hipSetDevice']);
    expect(capturedCalls(run)[1].arguments).toBeUndefined();
  },
);

describe('the handshake, through the real librocprofiler-register', () => {
  const runtime = handshaking;
  const TOOL_SEES = /^the other tool wraps libamdhip64.*\nthe other tool sees 64 bytes\n$/;
  const otherTool = () => buildApp('stand-ins/table_tool_stand_in', { runtime, shared: true });

  /** Also checks that the program, and any other tool in it, print what they would without us. */
  async function traceOneKernel(
    mode: string,
    libraries: string[] = [],
    linkFlags: string[] = [],
  ): Promise<Run> {
    const flags = ['-Wl,--no-as-needed', ...libraries];
    const command =
      mode === 'linked'
        ? [await buildApp('one_kernel', { runtime, linkFlags: flags })]
        : [
            await pluginLoader(runtime, libraries),
            mode,
            await buildApp('one_kernel', { runtime, shared: true, linkFlags }),
          ];
    const run = await trace(['--hip-trace', '--runtime-init-trace'], command);
    expect(run.stdout, run.stderr).toBe((await untraced(command)).stdout);
    return run;
  }
  const hipCalls = (run: Run) => functionsOf(run).filter((name) => name.includes('hip'));

  test.each(['linked', 'local'])("%s: it gives HIP's version, which a scan does not", async (mode) => {
    expect((await traceOneKernel(mode)).csv('runtime_initialization_trace')).toContainEqual(
      expect.objectContaining({ Function: 'RUNTIME_INITIALIZATION_HIP', Version: runtime.version }),
    );
  });

  test.each(['linked', 'local', 'deepbind'])('%s: another tool gets the table first', async (mode) => {
    const run = await traceOneKernel(mode, [await otherTool()]);
    expect(hipCalls(run)).toEqual(ONE_KERNEL);
    expect(run.stdout).toMatch(TOOL_SEES);
    expect(run.stderr).toContain(COMPLETE);
  });

  const unannounced = async () => ['-Wl,--no-as-needed', await buildApp('own_start_hook', { shared: true })];

  test('where it goes past us, the table is found when HSA starts', async () => {
    const run = await traceOneKernel('deepbind', [], await unannounced());
    expect(hipCalls(run)).toEqual(ONE_KERNEL.slice(ONE_KERNEL.indexOf('hipMalloc') + 1));
    expect(run.stderr).toMatch(/incomplete: HIP .* was found only when HSA started/);
  });

  test('a table that another tool has wrapped behind our back is said to be missing', async () => {
    const run = await traceOneKernel('deepbind', [await otherTool()], await unannounced());
    expect(run.stdout).toMatch(TOOL_SEES);
    expect(run.stderr).toMatch(/incomplete: HIP .* has no dispatch table that we recognise/);
  });

  const released = catalog().filter(({ table, since }) => table === 'hip' && /^\d/.test(since)).length;

  test.each([
    { slots: 437, changed: 437 },
    { slots: 690, changed: released },
  ])("of a stand-in's $slots slots, it changes only those that it knows", async ({ slots, changed }) => {
    const hip = await buildWithRegister('stand-ins/amdhip64_stand_in', { link: ['hsa'] });
    const command = [await pluginLoader(runtime), 'local', hip];
    const env = { SLOTS: String(slots) };
    const run = await trace(['--hip-trace'], command, { env });
    expect(run.stdout, run.stderr).toBe((await untraced(command, { env })).stdout);
    expect(run.stdout).toContain('result 0, count 3\nthe empty slot is empty');
    expect(functionsOf(run)).toEqual([LAUNCH[0], 'hipInit', 'hipGetDeviceCount', 'hipPeekAtLastError']);
    expect(capturedCalls(run).map(({ ancestor }) => ancestor)).toEqual([0, 0, 0, 3]);
    expect(run.stderr).toContain(`changed up to slot ${changed}\n`);
  });
});

test("Debian 12's HIP 5.2.3 runs as it would alone, and is said to be too old", async () => {
  const libraries = join(String(downloaded('too-old-5.2')), 'usr/lib/x86_64-linux-gnu');
  const old = {
    version: '5.2',
    prefix: libraries,
    libraries,
    hipLibrary: join(libraries, 'libamdhip64.so.5'),
  };
  const command = [await buildApp('hip_by_handle', { runtime: old }), old.hipLibrary];
  const options = { env: { HIP_VISIBLE_DEVICES: '-1' } };
  const run = await trace(['--hip-trace'], command, options);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.stdout).toBe((await untraced(command, options)).stdout);
  expect(run.stderr).toContain('no trace:');
  expect(run.stderr).toContain(`HIP (${old.hipLibrary}) is older than ROCm 5.4`);
});
