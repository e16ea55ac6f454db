// What AMD's validators assert of rocprofv3's files, asserted of ours.
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { FIVE_FORMATS, readFiveFormats } from '../../support/checks/five-formats.js';
import { buildApp, type Run, type RunOptions, rocprofTs, trace, untraced } from '../../support/index.js';
import { MESSAGES, traceAwkward } from '../../support/programs/awkward.js';
import { namedRecords, type Parsed, readResults } from '../../support/readers/json.js';

function resultsOf(run: Run): Parsed {
  expect(run.exitCode, run.stderr).toBe(0);
  return readResults(run.file('results.json'));
}

async function traceJson(flags: string[], command: string[], options?: RunOptions): Promise<Parsed> {
  return resultsOf(await trace([...flags, '-f', 'json'], command, options));
}

const recordsOf = (results: Parsed, ...arrays: string[]): Parsed[] =>
  arrays.flatMap((array) => namedRecords(results, array));
const idOf = (record: Parsed): number => Number(record.correlation_id.internal);
const ascending = (numbers: Iterable<number>): number[] => [...numbers].sort((a, b) => a - b);
const fromOne = (count: number): number[] => Array.from({ length: count }, (_, i) => i + 1);

function operationsOf({ strings }: Parsed, kind: string): string[] {
  const { operations } = strings.buffer_records.find((entry: Parsed) => entry.kind === kind);
  return operations.map((name: string) => name.replace(`${kind}_`, ''));
}

/** Some hosts' clocks step by 10 ns, in which a call that fails can begin and end. GPU work always lasts. */
function expectTakesTime(records: readonly Parsed[]): void {
  const lasts = (it: Parsed) => it.start_timestamp < it.end_timestamp;
  const isInstantCall = (it: Parsed) => it.start_timestamp === it.end_timestamp && 'allocation_size' in it;
  expect(records.filter(lasts)).not.toEqual([]);
  expect(records.filter((it) => !(0n < it.start_timestamp && (lasts(it) || isInstantCall(it))))).toEqual([]);
}

describe('with everything traced', () => {
  let run: Run;
  let results: Parsed;
  let calls: Parsed[];
  let work: Parsed[];
  beforeAll(async () => {
    const env = { VGPU_SPREAD_PERCENT: '50' };
    run = await traceAwkward(['-s', '--kernel-rename', '--stats', '-f', 'json', 'csv'], { env });
    results = resultsOf(run);
    calls = recordsOf(results, 'hip_api', 'hsa_api', 'marker_api');
    work = recordsOf(results, 'kernel_dispatch', 'memory_copy');
  });

  test("records lie within the process's life, and have a size, a thread and their handles", () => {
    const { pid, init_time, fini_time } = results.metadata;
    for (const { size, start_timestamp: start, end_timestamp: end, name } of [...calls, ...work]) {
      expect([size > 0, init_time <= start, start <= end, end <= fini_time], name).toEqual([
        true,
        true,
        true,
        true,
      ]);
    }
    expectTakesTime(work);
    // AMD asks for thread ids of at least the pid, which holds only until the kernel's ids wrap.
    const threads = new Set([...calls, ...work].map((record) => record.thread_id));
    expect([threads.has(pid), threads.has(0n), threads.size > 1]).toEqual([true, false, true]);
    for (const { dispatch_info: it } of results.buffer_records.kernel_dispatch) {
      expect([it.agent_id.handle, it.queue_id.handle, it.kernel_id, it.dispatch_id]).not.toContain(0n);
    }
  });

  test('the ids of calls and markers are unique and have no gaps, and GPU work shares them', () => {
    expect(ascending(calls.map(idOf))).toEqual(fromOne(calls.length));
    expect(work.map(idOf).filter((id) => id < 1 || id > calls.length)).toEqual([]);
  });

  test("each copy is an HSA call's, an upload comes before its download, and agents match the direction", () => {
    const copies = recordsOf(results, 'memory_copy');
    const asked = calls.filter(({ name }) => name.includes('memory_async_copy'));
    expect(ascending(copies.map(idOf))).toEqual(ascending(asked.map(idOf)));
    const side = ({ handle }: Parsed) =>
      ['', 'HOST', 'DEVICE'][results.agents.find(({ id }: Parsed) => id.handle === handle).type];
    const [up, down] = ['MEMORY_COPY_HOST_TO_DEVICE', 'MEMORY_COPY_DEVICE_TO_HOST'];
    expect(copies.map(({ name }) => name)).toEqual([up, down, up, down]);
    expect(copies.map((it) => `MEMORY_COPY_${side(it.src_agent_id)}_TO_${side(it.dst_agent_id)}`)).toEqual([
      up,
      down,
      up,
      down,
    ]);
  });

  test('agents count from 0, and have either cores or SIMDs', () => {
    const has = (it: Parsed) => [
      it.logical_node_id,
      it.type,
      it.cpu_cores_count > 0,
      it.simd_count > 0,
      it.max_waves_per_simd > 0,
    ];
    expect(results.agents.map(has)).toEqual([
      [0n, 1n, true, false, false],
      [1n, 2n, false, true, true],
      [2n, 2n, false, true, true],
    ]);
  });

  test("a host function has its kernel's truncated name", () => {
    const real = results.host_functions.filter((it: Parsed) => it.host_function_id > 0);
    const names = real.map((it: Parsed) => it.truncated_host_function_name);
    const kernels = real.map((it: Parsed) => results.kernel_symbols[it.kernel_id].truncated_kernel_name);
    // As in rocprofv3, a kernel whose name is not mangled keeps its suffix.
    expect([names, kernels]).toEqual([
      ['lengthy', 'brief'],
      ['lengthy', 'brief.kd'],
    ]);
  });

  test('a renamed kernel has the id of the first range with its text, and keeps its own name too', () => {
    const kernels = recordsOf(results, 'kernel_dispatch').filter((it) => it.correlation_id.external > 0);
    expect(kernels).toHaveLength(8 * MESSAGES.length);
    for (const { name, correlation_id, dispatch_info } of kernels) {
      const first = Math.min(...calls.filter((call) => call.name === name).map(idOf));
      expect(Number(correlation_id.external)).toBe(first);
      expect(results.kernel_symbols[dispatch_info.kernel_id].formatted_kernel_name).toBe('brief');
    }
  });

  test.each([
    ['hip_api', 'hip_api'],
    ['hsa_api', 'hsa_api'],
    ['kernel', 'kernel_dispatch'],
    ['memory_copy', 'memory_copy'],
  ])('%s_stats describes the records', (file, array) => {
    const records = recordsOf(results, array);
    const rows = run.csv(`${file}_stats`);
    expect(rows.map((row) => row.Name).sort()).toEqual([...new Set(records.map(({ name }) => name))].sort());
    for (const row of rows) {
      const lengths = records
        .filter(({ name }) => name === row.Name)
        .map((it) => Number(it.end_timestamp - it.start_timestamp));
      const [total, min, max] = [lengths.reduce((a, b) => a + b), Math.min(...lengths), Math.max(...lengths)];
      expect([row.Calls, row.TotalDurationNs, row.MinNs, row.MaxNs].map(Number)).toEqual([
        lengths.length,
        total,
        min,
        max,
      ]);
      expect(Number(row.AverageNs)).toBeCloseTo(total / lengths.length, 3);
      expect(Number(row.StdDev) > 0, row.Name).toBe(min < max);
    }
    // Some hosts' clocks step by 10 ns, in which a call can begin and end.
    expect(rows.filter((row) => Number(row.MaxNs) > 0).length).toBeGreaterThan(rows.length / 2);
  });
});

test("a stream's kernels and copies come in their order, whichever thread saw them done", async () => {
  const app = await buildApp('mixed_loop', { link: ['hip', 'roctx'] });
  const run = await trace(['-r', '-f', 'csv'], [app, '300']);
  expect(run.csv('kernel_trace').map((row) => Number(row.Dispatch_Id))).toEqual(fromOne(301));
  const copies = run.csv('memory_copy_trace').map((row) => Number(row.Correlation_Id));
  expect([copies.length, copies]).toEqual([301, ascending(copies)]);
});

test('eight streams are 1 to 8, on kernels and on copies', async () => {
  const results = await traceJson(['-r'], [await buildApp('launches', { link: ['hip', 'roctx'] }), 'eight']);
  for (const array of ['kernel_dispatch', 'memory_copy']) {
    const records = recordsOf(results, array);
    expectTakesTime(records);
    expect(ascending(new Set(records.map((it) => Number(it.stream_id.handle))))).toEqual(fromOne(8));
  }
});

test('scratch has four operations, and what is for one use is freed before the next', async () => {
  const results = await traceJson(['--scratch-memory-trace'], [await buildApp('scratch')]);
  expect(operationsOf(results, 'SCRATCH_MEMORY')).toEqual(['NONE', 'ALLOC', 'FREE', 'ASYNC_RECLAIM']);
  const records = recordsOf(results, 'scratch_memory');
  expectTakesTime(records);
  const cycle = [
    ['SCRATCH_MEMORY_ALLOC', true],
    ['SCRATCH_MEMORY_FREE', false],
  ];
  expect(records.filter(({ flags }) => flags === 1n).map((it) => [it.name, it.allocation_size > 0])).toEqual([
    ...cycle,
    ...cycle,
  ]);
});

test('after a fatal signal, JSON holds the calls that had returned, in order, and the finished kernels', async () => {
  const app = await buildApp('wait_and_die', { link: ['hip', 'roctx'] });
  const run = await trace(['-r', '-f', 'json'], [app, 'hipDeviceSynchronize']);
  expect(run.signal).toBe('SIGKILL');
  const results = readResults(run.file('results.json'));
  expect(recordsOf(results, 'hip_api').map(({ name }) => name)).toEqual([
    ...[
      'hipHostMalloc',
      'hipMalloc',
      'hipStreamCreate',
      'hipStreamCreate',
      'hipEventCreate',
      'hipMemcpyAsync',
    ],
    ...Array(50).fill(['hipGetDevice', 'hipLaunchKernel']).flat(),
    ...['hipEventRecord', 'hipDeviceSynchronize'],
  ]);
  expect(recordsOf(results, 'kernel_dispatch')).toHaveLength(50);
});

describe('allocations', () => {
  let run: Run;
  /** What tests/apps/allocations.cpp says that it did. */
  let printed: { operation: string; size: bigint; address: bigint }[];
  beforeAll(async () => {
    const app = await buildApp('allocations', { link: ['hsa'] });
    run = await trace(['--memory-allocation-trace', '--hsa-trace', '-f', 'json', 'capture'], [app]);
    printed = run.stdout
      .trimEnd()
      .split('\n')
      .map((line) => {
        const [operation, , size, address] = line.split(' ');
        return { operation, size: BigInt(size), address: BigInt(address) };
      });
  });

  test("pass ROCm 7.0's checks: five operations, and frees without size or agent", () => {
    const results = resultsOf(run);
    expect(operationsOf(results, 'MEMORY_ALLOCATION')).toEqual([
      'NONE',
      'ALLOCATE',
      'VMEM_ALLOCATE',
      'FREE',
      'VMEM_FREE',
    ]);
    const records = recordsOf(results, 'memory_allocation');
    expectTakesTime(records);
    expect(
      records.map((it) => [
        it.name,
        it.allocation_size,
        it.address,
        it.starting_address,
        it.agent_id.handle > 0,
      ]),
    ).toEqual(
      printed.map(({ operation, size, address }) => {
        const takes = !operation.endsWith('FREE');
        return [
          `MEMORY_ALLOCATION_${operation}`,
          takes ? size : 0n,
          `0x${address.toString(16).padStart(16, '0')}`,
          address,
          takes,
        ];
      }),
    );
  });

  test('pass the early checks with --allocations-only: four operations, and no free or failure in any format', async () => {
    const flags = ['--allocations-only', '-o', 'x', '-S', '-f', ...FIVE_FORMATS];
    const converted = await untraced([rocprofTs, 'convert', run.file('.capture'), ...flags]);
    const results = resultsOf(converted);
    expect(operationsOf(results, 'MEMORY_ALLOCATION')).toEqual([
      'NONE',
      'ALLOCATE',
      'MEMORY_POOL_ALLOCATE',
      'VMEM_HANDLE_CREATE',
    ]);
    const records = recordsOf(results, 'memory_allocation');
    expectTakesTime(records);
    expect(records.map((it) => [it.operation, it.allocation_size, it.starting_address])).toEqual(
      printed
        .filter(({ operation, address }) => operation.endsWith('ALLOCATE') && address > 0)
        .map(({ operation, size, address }) => [operation === 'ALLOCATE' ? 1n : 3n, size, address]),
    );
    const handles = results.agents.map(({ id }: Parsed) => id.handle);
    expect(records.filter((it) => !handles.includes(it.agent_id.handle))).toEqual([]);
    expect(recordsOf(results, 'hsa_api')).toEqual(recordsOf(resultsOf(run), 'hsa_api'));

    const views = await readFiveFormats(join(converted.folder, 'x'));
    for (const format of FIVE_FORMATS) {
      const spans = views[format].filter(({ category }) => category === 'memory_allocation');
      // rocpd has a type and a level in place of a name, and the table does not change them.
      const nameOf = ({ name }: Parsed) =>
        format === 'rocpd' ? name.replace('HANDLE_CREATE', 'ALLOCATE') : name;
      expect(spans.map(({ start, name }) => `${start} ${name}`).sort(), format).toEqual(
        records.map((it) => `${it.start_timestamp} ${nameOf(it)}`).sort(),
      );
    }
    expect(converted.stderr.match(/MEMORY_ALLOCATION_\w+/g)?.sort()).toEqual([
      'MEMORY_ALLOCATION_ALLOCATE',
      'MEMORY_ALLOCATION_VMEM_HANDLE_CREATE',
    ]);
  });
});
