import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files';
import { SCHEMAS } from '../../../src/base/paths';
import type { OutputOptions } from '../../../src/formats/output-options';
import { writePerfetto } from '../../../src/formats/perfetto/write';
import type { Process } from '../../../src/model/trace';
import { writeContext } from '../../support/made-up/memory-context';
import {
  memoryProcess,
  memoryTrace,
  type PlainCall,
  randomProcess,
  SEEDED,
} from '../../support/made-up/memory-trace';
import { type PerfettoTrace, readPerfetto, type Slice } from '../../support/readers/perfetto';
import { tempFolder } from '../../support/temp';

function write(process: Process, options: Partial<OutputOptions> = {}): string {
  const context = writeContext(memoryTrace(), tempFolder(), options);
  const files = new OutputFiles(context.destination.prefix);
  writePerfetto(process, files, context);
  return files.written[0];
}

async function view(process: Process, options?: Partial<OutputOptions>): Promise<PerfettoTrace> {
  const trace = await readPerfetto(write(process, options));
  expect(trace.complaints).toEqual([]);
  return trace;
}

const KERNEL = 'KERNEL_DISPATCH_COMPLETE';
const UPLOAD = 'MEMORY_COPY_HOST_TO_DEVICE';
const ALLOCATE = 'MEMORY_ALLOCATION_ALLOCATE';
const FREE = 'MEMORY_ALLOCATION_FREE';
const KIB = 1024;

const EVERYTHING = {
  originNs: 2n ** 60n,
  calls: [
    { name: 'hipLaunchKernel', start: 10, end: 30, correlation: 2, ancestor: 1, stream: 3 },
    { name: 'step', domain: 'MARKER_API', start: 5, end: 40, correlation: 1 },
    { name: 'hipMemcpy', start: 50, end: 60, correlation: 3, thread: 4200 },
  ],
  dispatches: [
    {
      ...{ operation: KERNEL, start: 100, end: 200, correlation: 2, call: 2, stream: 3, agent: 2, queue: 7 },
      ...{ kernel: 2, privateBytes: 24, groupBytes: 260 },
      ...{ gridX: 1024, gridY: 2, gridZ: 3, workgroupX: 64, workgroupY: 2, workgroupZ: 1 },
    },
  ],
  copies: [{ operation: UPLOAD, start: 300, end: 400, correlation: 3, thread: 4200, agent: 1, size: 4096 }],
  memory: [
    { operation: ALLOCATE, start: 500, end: 510, correlation: 4, agent: 1, size: 2048, address: 2 ** 46 },
    { operation: FREE, start: 600, end: 610, correlation: 5, agent: Number.NaN, address: 8 },
  ],
} as const;

describe('slices', () => {
  test("have rocprofv3's tracks, categories and annotations", async () => {
    const { slices } = await view(memoryProcess(EVERYTHING));
    const described = slices.map(({ name, category, track, start, end, args }) => {
      const { begin_ns, end_ns, delta_ns, ...rest } = args;
      expect([begin_ns, end_ns, delta_ns]).toEqual([start, end, end - start]);
      const annotations = Object.entries(rest).map((pair) => pair.join('='));
      return [name, category, track, annotations.sort().join(' ')];
    });
    expect(described).toMatchInlineSnapshot(`
      [
        [
          "step",
          "marker_api",
          "thread 4100",
          "ancestor_id=0 corr_id=1 kind=32 operation=1 tid=4100",
        ],
        [
          "hipLaunchKernel",
          "hip_api",
          "thread 4100",
          "ancestor_id=1 corr_id=2 kind=21 operation=0 stream_ID=3 tid=4100",
        ],
        [
          "hipMemcpy",
          "hip_api",
          "THREAD 1 (4200)",
          "ancestor_id=0 corr_id=3 kind=21 operation=2 stream_ID=0 tid=4200",
        ],
        [
          "plain.kd",
          "kernel_dispatch",
          "STREAM [" 3 "] ",
          "Accum_VGPR_Count=4 LDS_Block_Size=260 SGPR_Count=32 Scratch_Size=24 VGPR_Count=12 agent=Agent-2 agent_type=GPU corr_id=2 grid_size=6144 kernel_id=2 kind=11 queue=6 stream_ID=3 tid=4100 workgroup_size=128",
        ],
        [
          "MEMORY_COPY_HOST_TO_DEVICE",
          "memory_copy",
          "STREAM [" 0 "] ",
          "copy_bytes=4096 corr_id=3 dst_agent=Agent-1 kind=10 operation=2 src_agent=Agent-0 stream_ID=0 tid=4200",
        ],
        [
          "MEMORY_ALLOCATION_ALLOCATE",
          "memory_allocation",
          "MEMORY ALLOCATION on AGENT [1] THREAD [0] (GPU)",
          "agent_id=Agent-1 allocation_size=2048 corr_id=4 kind=16 operation=1 starting_address=70368744177664 tid=4100",
        ],
        [
          "MEMORY_ALLOCATION_FREE",
          "memory_allocation",
          "thread 4100",
          "allocation_size=0 corr_id=5 kind=16 operation=3 starting_address=8 tid=4100",
        ],
      ]
    `);
  });

  test('go by queue when asked, with agents as -A says', async () => {
    const dispatches = [9, 4].map((queue, i) => ({ ...EVERYTHING.dispatches[0], queue, start: 100 + i }));
    const process = memoryProcess({ ...EVERYTHING, dispatches, memory: [] });
    const { slices, counters } = await view(process, { groupByQueue: true, agentIndex: 'type-relative' });
    expect(slices.slice(3).map(({ track }) => track)).toEqual([
      'COMPUTE GPU [1] QUEUE [1] GPU',
      'COMPUTE GPU [1] QUEUE [0] GPU',
      'COPY to AGENT [1] THREAD [1] (GPU)',
    ]);
    expect(Object.keys(counters)).toEqual(['COPY BYTES to GPU [0] (GPU)']);
  });

  test('go by queue in a program without HIP', async () => {
    const { slices } = await view(memoryProcess({ dispatches: EVERYTHING.dispatches }));
    expect(slices.map(({ track }) => track)).toEqual(['COMPUTE Agent [2] QUEUE [0] GPU']);
  });

  test('keep their times on further lanes where ranges cross', async () => {
    const range = (name: string, start: number, end: number): PlainCall => ({
      name,
      start,
      end,
      domain: 'MARKER_API',
    });
    const calls = [range('a', 1000, 3000), range('inner', 3000, 4000), range('b', 2000, 5000)];
    const { slices } = await view(memoryProcess({ calls }));
    expect(slices.map(({ name, start, end }) => `${name} ${start} ${end}`)).toEqual([
      'a 1000 3000',
      'b 2000 5000',
      'inner 3000 4000',
    ]);
  });

  test('keep their names when a track has thousands', async () => {
    const names = Array.from({ length: 5000 }, (_, i) => `message ${i % 4500}`);
    const calls = names.map((name, i): PlainCall => ({ name, domain: 'MARKER_API', start: i, end: i }));
    expect((await view(memoryProcess({ calls }))).slices.map(({ name }) => name)).toEqual(names);
  });

  test('that never ended stay open, apart from the records', async () => {
    const process = memoryProcess({ calls: [{ name: 'hipFree', start: 20, end: 30 }] });
    const open = {
      operation: process.operations[0],
      name: 'hipMalloc',
      thread: 4100,
      correlation: 9,
      startNs: 10,
    };
    const { slices } = await view({ ...process, unfinished: [open] });
    expect(
      slices.map(({ name, category, track, start, end }) => [name, category, track, end - start]),
    ).toEqual([
      ['hipMalloc', 'unfinished', 'UNFINISHED CALLS of THREAD 0 (4100)', -1n],
      ['hipFree', 'hip_api', 'thread 4100', 10n],
    ]);
  });
});

describe('arrows', () => {
  test('fan out from one call to thousands of kernels', async () => {
    const kernel = (i: number) => ({ operation: KERNEL, start: i, end: i + 1, correlation: 2, call: 1 });
    const dispatches = Array.from({ length: 2000 }, (_, i) => kernel(i));
    const { flows } = await view(
      memoryProcess({ calls: [{ name: 'hipGraphLaunch', start: 0, end: 5 }], dispatches }),
    );
    expect(flows.map(({ from, to }) => `${from.name} ${to.start}`)).toEqual(
      dispatches.map(({ start }) => `hipGraphLaunch ${start}`),
    );
  });
});

describe('counters', () => {
  const samples = ({ counters }: PerfettoTrace) =>
    Object.fromEntries(
      Object.entries(counters).map(([name, all]) => [
        name,
        all.map(([time, bytes]) => `${time}:${bytes / KIB}`).join(' '),
      ]),
    );

  test('show the bytes in flight', async () => {
    const copies = [
      { operation: UPLOAD, agent: 1, start: 10_000, end: 14_000, size: 2 * KIB + 5 },
      { operation: UPLOAD, agent: 1, start: 13_000, end: 19_000, size: 3 * KIB },
      { operation: UPLOAD, agent: 2, start: 30_000, end: 30_100, size: KIB },
    ];
    expect(samples(await view(memoryProcess({ copies })))).toEqual({
      'COPY BYTES to Agent [1] (GPU)':
        '5000:0 9000:0 10000:2 12000:2 13000:5 14000:3 15000:3 16000:3 19000:0 20000:0 35100:0',
      'COPY BYTES to Agent [2] (GPU)': '5000:0 29000:0 30000:1 30050:1 30100:0 31100:0 35100:0',
    });
  });

  test('show live and scratch bytes, without failures and stray frees', async () => {
    const steps = [
      { operation: ALLOCATE, address: 4096, size: 8 * KIB },
      { operation: ALLOCATE, address: 0, size: 99 * KIB },
      { operation: ALLOCATE, address: 16_384, size: KIB },
      { operation: FREE, address: 77, agent: Number.NaN, size: Number.NaN },
      { operation: FREE, address: 4096, size: 8 * KIB },
      { operation: 'SCRATCH_MEMORY_ALLOC', size: 4 * KIB },
      { operation: 'SCRATCH_MEMORY_FREE', size: 4 * KIB },
    ];
    const memory = steps.map((step, i) => ({ agent: 1, start: 6000 + 10 * i, end: 6001 + 10 * i, ...step }));
    expect(samples(await view(memoryProcess({ memory })))).toEqual({
      'ALLOCATE BYTES on Agent [1] (GPU)': '1000:0 6000:8 6001:8 6020:9 6021:9 6040:1 6041:1 11041:0',
      'SCRATCH MEMORY on Agent [1] (GPU)': '1050:0 6050:4 6051:4 6060:0 6061:0 11061:0',
    });
  });
});

describe('the file', () => {
  const TRACE = protobuf.loadSync(join(SCHEMAS, 'perfetto.proto')).lookupType('Trace');

  test('has only fields of our schema, also where they are laid by hand', () => {
    const bytes = readFileSync(write(memoryProcess(EVERYTHING)));
    const { packet } = TRACE.toObject(TRACE.decode(bytes), { enums: String });
    const events = packet.flatMap(({ trackEvent }: { trackEvent?: object }) => trackEvent ?? []);
    expect(new Set(events.map(({ type }: { type: string }) => type))).toEqual(
      new Set(['TYPE_SLICE_BEGIN', 'TYPE_SLICE_END', 'TYPE_COUNTER']),
    );
    expect(new Set(events.flatMap(Object.keys))).toEqual(
      new Set(Object.keys(TRACE.lookupType('TrackEvent').fields)),
    );
  });

  test('takes at most 120 bytes for a launch, arrow included, on a machine that has been up for a year', () => {
    const size = (count: number, withCalls: boolean): number => {
      const ids = Array.from({ length: count }, (_, i) => ({
        start: i * 9000,
        end: i * 9000 + 4000,
        correlation: 1e6 + i,
      }));
      const calls = ids.map((id) => ({ ...id, name: 'hipLaunchKernel', stream: 1 }));
      const dispatches = ids.map((id) => ({ ...id, operation: KERNEL }));
      const plain = {
        pid: 2_000_000,
        originNs: 32n * 10n ** 15n,
        dispatches,
        calls: withCalls ? calls : calls.slice(0, 1),
      };
      return readFileSync(write(memoryProcess(plain))).length;
    };
    expect((size(1001, true) - size(1001, false)) / 1000).toBeLessThanOrEqual(120);
  });

  test('can be joined with that of another process', async () => {
    const paths = [0, 1].map((n) =>
      write(memoryProcess({ ...EVERYTHING, pid: 4100 + n, originNs: BigInt(9e6 - n * 1e6) })),
    );
    const joined = join(tempFolder(), 'joined.pftrace');
    writeFileSync(joined, Buffer.concat(paths.map((path) => readFileSync(path))));
    const { slices, flows, complaints } = await readPerfetto(joined);
    expect(complaints).toEqual([]);
    expect(
      slices.filter(({ start, end, args }) => start === args.begin_ns && end === args.end_ns),
    ).toHaveLength(14);
    expect(flows.map(({ from, to }) => to.start - from.start)).toEqual([90n, 250n, 90n, 250n]);
  });
});

test('random traces come back with their names, times, nesting and arrows', async () => {
  const property = fc.asyncProperty(randomProcess, fc.boolean(), async (plain, groupByQueue) => {
    fc.pre(plain.calls.length > 0);
    const process = memoryProcess(plain);
    const { slices, flows } = await view(process, { groupByQueue });
    const line = (...parts: unknown[]): string => parts.join('|');
    const time = (offset: number): bigint => plain.originNs + BigInt(offset);
    const work = [
      ...plain.dispatches.map((it) => ({
        ...it,
        domain: 'KERNEL_DISPATCH',
        name: process.kernels.get(it.kernel ?? 0)?.symbol,
      })),
      ...plain.copies.map((it) => ({ ...it, domain: 'MEMORY_COPY', name: it.operation })),
    ];
    const allocations = plain.memory
      .filter(({ operation }) => operation.startsWith('MEMORY_ALLOCATION'))
      .map((it) => ({ ...it, domain: 'MEMORY_ALLOCATION', name: it.operation }));
    expect(
      slices.map((it) => line(it.category, it.name, it.start, it.end, it.args.tid, it.args.corr_id)).sort(),
    ).toEqual(
      [...plain.calls, ...work, ...allocations]
        .map(({ domain = 'HIP_API', name, start, end, thread, correlation }) =>
          line(domain.toLowerCase(), name, time(start), time(end), thread, correlation),
        )
        .sort(),
    );
    expect(slices.filter(({ name }) => name === null)).toEqual([]);

    // A call of no length at the edge of another is neither inside nor outside it.
    const lasting = (slice: Slice): boolean => slice.category.endsWith('_api') && slice.end > slice.start;
    for (const { parent, args } of slices.filter(lasting))
      expect(parent?.args.corr_id ?? 0n).toBe(args.ancestor_id);
    expect(slices.filter(({ category, parent }) => parent && !category.endsWith('_api'))).toEqual([]);

    expect(flows.map(({ from, to }) => line(from.args.corr_id, to.name, to.start, to.end)).sort()).toEqual(
      work.map((it) => line(it.call || it.correlation, it.name, time(it.start), time(it.end))).sort(),
    );
  });
  await fc.assert(property, { ...SEEDED, numRuns: 15, endOnFailure: true });
});
