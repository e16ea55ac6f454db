// HSA's calls, against what the program says that it called.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TRACER_LIBRARY } from '../../../src/base/paths.js';
import type { Argument, Value } from '../../../src/model/arguments.js';
import { catalog } from '../../../src/model/catalog/catalog.js';
import { downloaded } from '../../setup/downloads.mjs';
import { type CapturedCall, capturedCalls } from '../../support/captured-calls.js';
import { buildApp, defaultRuntime, type Run, runtimes, trace } from '../../support/index.js';

type PrintedCall = [name: string, result: number | null, ...values: [value: string, target?: string][]];

const KINDS: Record<string, [names: RegExp, kind: string]> = {
  image: [/^hsa_ext_image/, 'HSA_IMAGE_EXT_API'],
  finalizer: [/^hsa_ext_program/, 'HSA_FINALIZE_EXT_API'],
  amd: [/^hsa_amd_/, 'HSA_AMD_EXT_API'],
  core: [/^hsa_(?!amd_|ext_)/, 'HSA_CORE_API'],
};

/** As tests/apps/hsa_api.cpp prints it. */
function spelled(value: Value | undefined): string {
  return String(value instanceof Uint8Array ? Buffer.from(value).readBigUInt64LE() : (value ?? 0));
}

function expectArgument(
  { parameter, value, result }: Argument,
  printed: (string | undefined)[],
  succeeded: boolean,
) {
  expect(spelled(value), parameter.name).toBe(printed[0]);
  if (parameter.output && succeeded) expect(spelled(result), parameter.name).toBe(printed[1]);
  else expect(result).toBeUndefined();
}

function expectDenseIds(calls: CapturedCall[]): void {
  expect(calls.map(({ correlation }) => correlation)).toEqual(calls.map((_, i) => i + 1));
}

function expectPrintedCalls(run: Run, names = /^/): void {
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.stderr).toContain('complete: no record was lost');
  const lines = run.stdout.trimEnd().split('\n');
  const printed = lines.map((line): PrintedCall => JSON.parse(line)).filter(([name]) => names.test(name));
  const rows = run.csv('hsa_api_trace');
  expect(rows.map((row) => row.Function)).toEqual(printed.map(([name]) => name));
  const calls = capturedCalls(run);
  expectDenseIds(calls);
  for (const [i, [name, result, ...values]] of printed.entries()) {
    expect(rows[i].Domain).toBe(Object.values(KINDS).find(([names]) => names.test(name))?.[1]);
    const call = calls[Number(rows[i].Correlation_Id) - 1];
    if (result !== null) expect(call.result, name).toBe(result);
    expect(call.arguments, name).toHaveLength(values.length);
    for (const [j, argument] of call.arguments?.entries() ?? [])
      expectArgument(argument, values[j], result === 0);
  }
}

describe.each(runtimes)('ROCr of $version', (runtime) => {
  const pureHsa = async () => [await buildApp('hsa_api', { runtime, link: ['hsa'] })];

  test.each(Object.keys(KINDS))('--hsa-%s-trace gives its own table, through a restart', async (table) => {
    const command = [...(await pureHsa()), ...(table === 'image' ? ['start images'] : [])];
    expectPrintedCalls(await trace([`--hsa-${table}-trace`], command), KINDS[table][0]);
  });

  // This makes the hang of ROCr 6.1 certain, but for tests/apps/keep_destroyed_locks.cpp.
  test('a restart works when all freed memory is overwritten', async () => {
    const env = { GLIBC_TUNABLES: 'glibc.malloc.tcache_count=0:glibc.malloc.perturb=1' };
    expectPrintedCalls(await trace(['--sys-trace'], await pureHsa(), { env }));
  });

  test("the tracer's own calls stay out while it follows queues, copies and memory", async () => {
    const run = await trace(['--sys-trace'], await pureHsa());
    expectPrintedCalls(run);
    expect(run.csv('memory_copy_trace')).toHaveLength(2);
  });

  test("HIP's calls to HSA nest in its own, and cause the GPU's work", async () => {
    const app = await buildApp('round_trip', { runtime });
    const [alone, run] = await Promise.all([trace(['--hsa-trace'], [app]), trace(['-s'], [app])]);
    expect(run.exitCode, run.stderr).toBe(0);
    const calls = capturedCalls(run);
    expectDenseIds(calls);

    // How often HIP polls a signal or a queue depends on timing.
    const steady = (calls: CapturedCall[]) =>
      calls
        .map(({ name }) => name)
        .filter((name) => /^hsa_(?!.*_(load|wait)_)/.test(name))
        .sort();
    expect(steady(calls)).toEqual(steady(capturedCalls(alone)));

    const chain = (id: number): CapturedCall[] =>
      id ? [...chain(calls[id - 1].ancestor), calls[id - 1]] : [];
    for (const call of calls.filter(({ ancestor }) => ancestor)) {
      const outer = calls[call.ancestor - 1];
      expect([call.thread, outer.start <= call.start, call.end <= outer.end]).toEqual([
        outer.thread,
        true,
        true,
      ]);
    }
    const causes = (kind: string) =>
      run.csv(kind).map((row) =>
        chain(Number(row.Correlation_Id))
          .map(({ name }) => name)
          .join(' > '),
      );
    expect(causes('kernel_trace')).toEqual(['hipLaunchKernel > hsa_signal_store_screlease']);
    const copy = expect.stringMatching(/^hipMemcpy > hsa_amd_memory_async_copy\w*$/);
    expect(causes('memory_copy_trace')).toEqual([copy, copy]);
    expect(calls.filter(({ name }) => name.includes('memory_async_copy'))).toHaveLength(2);
    expect(causes('memory_allocation_trace')).toEqual(
      expect.arrayContaining([
        'hipMalloc > hsa_amd_memory_pool_allocate',
        'hipFree > hsa_amd_memory_pool_free',
      ]),
    );
  });
});

test("Debian 12's ROCr 5.2.3, whose AMD table has 400 bytes, is traced when HSA_TOOLS_LIB names us", async () => {
  const libraries = join(String(downloaded('too-old-5.2')), 'usr/lib/x86_64-linux-gnu');
  const runtime = {
    ...defaultRuntime,
    libraries,
    hipLibrary: join(libraries, 'libamdhip64.so.5'),
    loader: undefined,
  };
  const app = await buildApp('hsa_api', { runtime, flags: [join(libraries, 'libhsa-runtime64.so.1')] });
  expectPrintedCalls(await trace(['--sys-trace'], [app], { env: { HSA_TOOLS_LIB: TRACER_LIBRARY } }));
});

describe("a stand-in for ROCr's tables", () => {
  async function offer(flags: string[], amdBytes: number, majors: string): Promise<Run> {
    const run = await trace(flags, [
      await buildApp('stand-ins/hsa_tables_stand_in'),
      String(amdBytes),
      ...majors,
    ]);
    expect(run.exitCode, run.stderr).toBe(0);
    return run;
  }

  test.each([
    ['5.4', 400],
    ['5.5', 424],
    ['5.6', 456],
  ])('in the layout of %s, each slot gets its own name', async (release, bytes) => {
    const functions = catalog().filter(({ table, since }) => table === 'hsa_amd' && since <= release);
    const calls = capturedCalls(await offer(['--hsa-amd-trace'], bytes, '111111'));
    expect(calls.map(({ name }) => name)).toEqual(functions.map(({ name }) => name));
  });

  test.each([
    ['no table', '322221', 'core amd finalizer image tools '],
    ['the root', '422221', ''],
    ['the core', '332221', ''],
    ["AMD's", '323221', ''],
    ['the finalizer', '322321', 'core amd image tools '],
    ['images', '322231', 'core amd finalizer tools '],
    ['tools', '322222', 'core amd finalizer image '],
  ])('an unknown major version of %s is left alone, and reported', async (_, majors, changed) => {
    const run = await offer(['--hsa-trace', '--scratch-memory-trace'], 584, majors);
    expect(run.stdout).toBe(changed);
    expect(/incomplete: HSA .* a version that rocprof-ts does not know/.test(run.stderr)).toBe(
      majors !== '322221',
    );
  });

  test('an unknown extension that the run does not ask for is no loss', async () => {
    const run = await offer(['--hsa-core-trace'], 584, '322332');
    expect(run.stdout).toBe('core ');
    expect(run.stderr).not.toContain('incomplete');
  });
});
