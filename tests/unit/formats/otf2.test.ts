import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files';
import { writeOtf2 } from '../../../src/formats/otf2/write';
import type { OutputOptions } from '../../../src/formats/output-options';
import type { Process } from '../../../src/model/trace';
import { writeContext } from '../../support/made-up/memory-context';
import { AGENTS, CODE } from '../../support/made-up/memory-machine';
import {
  memoryProcess,
  memoryTrace,
  type PlainCall,
  type PlainProcess,
  randomProcess,
  SEEDED,
} from '../../support/made-up/memory-trace';
import { printOtf2, readOtf2, readOtf2Archives } from '../../support/readers/otf2';
import { tempFolder } from '../../support/temp';

/** Returns the anchor's path. */
function write(process: Process, folder = tempFolder(), options: Partial<OutputOptions> = {}): string {
  const context = writeContext(memoryTrace(), folder, options);
  writeOtf2(process, new OutputFiles(context.destination.prefix), context);
  return join(folder, 'run_results.otf2');
}

const range = (name: string, start: number, end: number): PlainCall => ({
  name,
  start,
  end,
  domain: 'MARKER_API',
});
const kernel = { operation: 'KERNEL_DISPATCH_COMPLETE', agent: 1, queue: 7 };
const ONE_CALL = memoryProcess({ calls: [{ name: 'hipFree', start: 1, end: 2 }] });

/** A line for each record that the archive should hold, from the plain records alone. */
function expectedLines({
  pid,
  originNs = 0n,
  calls = [],
  dispatches = [],
  copies = [],
  memory = [],
}: PlainProcess): string[] {
  const line = (
    category: string,
    name: unknown,
    where: string,
    it: { start: number; end: number; thread?: number },
  ) =>
    `Thread ${it.thread ?? pid}${where} ${category} ${name} ${originNs + BigInt(it.start)} ${originNs + BigInt(it.end)}`;
  const device = (agent = 0) => `${AGENTS[agent].type} Agent-${agent}`;
  const queues = [...new Set(dispatches.map(({ queue }) => queue))].sort();
  return [
    ...calls.map((it) => line((it.domain ?? 'HIP_API').toLowerCase(), it.name, '', it)),
    ...copies.map((it) => line('memory_copy', it.operation, `, Copy to ${device(it.agent)}`, it)),
    ...dispatches.map((it) => {
      const where = `, Compute on ${device(it.agent)}, Queue ${queues.indexOf(it.queue)}`;
      return line('kernel_dispatch', CODE.kernels.get(it.kernel ?? 0)?.symbol, where, it);
    }),
    ...memory
      .filter(({ operation }) => !operation.startsWith('SCRATCH'))
      .map((it) => {
        const where = `, Memory Operation at ${it.operation.endsWith('FREE') ? 'UNK 0' : device(it.agent)}`;
        return line('memory_allocation', it.operation, where, it);
      }),
  ].sort();
}

test('random traces come back record for record', async () => {
  const plains = fc.sample(randomProcess, { ...SEEDED, numRuns: 30 });
  const archives = await readOtf2Archives(plains.map((plain) => write(memoryProcess(plain))));
  for (const [index, { spans, regions }] of archives.entries()) {
    const lines = spans.map(
      (it) => `${it.location.replace(/, Lane \d+$/, '')} ${it.category} ${it.name} ${it.start} ${it.end}`,
    );
    expect(lines.sort()).toEqual(expectedLines(plains[index]));
    expect(regions.map(({ name }) => name).sort()).toEqual(
      [...new Set(spans.map(({ name }) => name))].sort(),
    );
    // Nested calls need no second lane, and the GPU's work never nests.
    expect(
      spans.filter((it) => (it.category.endsWith('_api') ? /Lane/.test(it.location) : it.depth > 0)),
    ).toEqual([]);
  }
});

test("definitions are rocprofv3's", async () => {
  const process = memoryProcess({
    originNs: 2n ** 60n + 1n,
    calls: [{ name: 'hipFree', start: 1, end: 2 }, range('step', 0, 90)],
    dispatches: [{ ...kernel, name: 'scale', agent: 2, start: 5, end: 6 }],
    copies: [{ operation: 'MEMORY_COPY_DEVICE_TO_HOST', agent: Number.NaN, start: 3, end: 4 }],
    memory: [{ operation: 'MEMORY_ALLOCATION_ALLOCATE', agent: 0, start: 1, end: 2 }],
  });
  const { clock, locations, regions } = await readOtf2(
    write(process, tempFolder(), { agentIndex: 'type-relative' }),
  );
  expect(clock).toEqual({ ticksPerSecond: 1e9, offset: '1152921504606846977', length: 90 });
  // GPU is Python's name for ACCELERATOR_STREAM.
  expect(locations.map(Object.values)).toEqual([
    ['Thread 4100', 'CPU_THREAD', './app', 'PROCESS', 'node7 ./app'],
    ['Thread 4100, Copy to UNK 0', 'GPU', './app', 'PROCESS', 'node7 ./app'],
    ['Thread 4100, Memory Operation at CPU CPU-0', 'GPU', AGENTS[0].name, 'ACCELERATOR', 'node7 ./app'],
    ['Thread 4100, Compute on GPU GPU-1, Queue 0', 'GPU', AGENTS[2].name, 'ACCELERATOR', 'node7 ./app'],
  ]);
  expect(regions.map(Object.values)).toEqual([
    ['hipFree', 'FUNCTION', 'HIP'],
    ['step', 'FUNCTION', 'USER'],
    ['MEMORY_COPY_DEVICE_TO_HOST', 'DATA_TRANSFER', 'HIP'],
    ['MEMORY_ALLOCATION_ALLOCATE', 'ALLOCATE', 'HIP'],
    ['scale', 'FUNCTION', 'HIP'],
  ]);
});

test('what overlaps goes to another location, with its true times', async () => {
  const process = memoryProcess({
    calls: [range('inner', 10, 20), range('outer', 10, 30), range('crossing', 25, 40)],
    dispatches: [
      { ...kernel, name: 'first', start: 10, end: 20 },
      { ...kernel, name: 'overlapping', start: 15, end: 25 },
      { ...kernel, name: 'abutting', start: 20, end: 30 },
    ],
  });
  const { spans } = await readOtf2(write(process));
  expect(spans.map((it) => `${it.location}: ${it.name} ${it.start}-${it.end} at ${it.depth}`)).toEqual([
    'Thread 4100: outer 10-30 at 0',
    'Thread 4100: inner 10-20 at 1',
    'Thread 4100, Lane 2: crossing 25-40 at 0',
    'Thread 4100, Compute on GPU Agent-1, Queue 0: first 10-20 at 0',
    'Thread 4100, Compute on GPU Agent-1, Queue 0: abutting 20-30 at 0',
    'Thread 4100, Compute on GPU Agent-1, Queue 0, Lane 2: overlapping 15-25 at 0',
  ]);
});

test('marks and scratch are left out, and an archive with nothing else still opens', async () => {
  const memory = [{ operation: 'SCRATCH_MEMORY_ALLOC', start: 1, end: 2 }];
  const process = memoryProcess({ memory, calls: [range('a mark', 1, 1)] });
  const operations = process.operations.map((it) =>
    it.domain === 'MARKER_API' ? { ...it, name: 'roctxMarkA' } : it,
  );
  expect((await readOtf2(write({ ...process, operations }))).spans).toEqual([]);
});

test('names of every length stay whole, over several chunks of definitions', async () => {
  const lengths = [...Array.from({ length: 12 }, (_, index) => 246 + index), ...Array(140).fill(60_000)];
  const calls = lengths.map((length, index) => range(`${index}`.padEnd(length, 'x'), index, index + 1));
  const anchor = write(memoryProcess({ calls }));
  expect(statSync(anchor.replace(/otf2$/, 'def')).size).toBeGreaterThan(8_000_000);
  expect((await readOtf2(anchor)).spans.map(({ name }) => name)).toEqual(calls.map(({ name }) => name));
});

/** `count` calls inside one range, dealt to `threads` in turn. */
function longRun(count: number, threads: number): Process {
  const calls = Array.from({ length: count }, (_, index): PlainCall => {
    return { name: 'hipFree', thread: 4100 + (index % threads), start: 3 * index + 1, end: 3 * index + 2 };
  });
  return memoryProcess({ calls: [...calls, range('run', 0, 3 * count)] });
}

test.each([
  ['several chunks and sorted runs', 170_000, 1],
  ['more buffers than are held at once', 170_000, 300],
])(
  'no event is lost across %s',
  async (_, count, threads) => {
    const text = await printOtf2(write(longRun(count, threads)));
    const events = Array.from(text.matchAll(/^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(\w+)"/gm), (it) =>
      it.slice(1).join(' '),
    );
    const expected = ['ENTER 1 0 run'];
    for (let index = 0; index < count; index++) {
      const location = 1 + (index % threads);
      expected.push(
        `ENTER ${location} ${3 * index + 1} hipFree`,
        `LEAVE ${location} ${3 * index + 2} hipFree`,
      );
    }
    expected.push(`LEAVE 1 ${3 * count} run`);
    expect(events.length).toBe(expected.length);
    expect(events.find((event, index) => event !== expected[index])).toBeUndefined();
  },
  120_000,
);

test('thousands of locations hold no descriptors', () => {
  const descriptors = () => readdirSync('/proc/self/fd').length;
  const [before, process] = [descriptors(), longRun(6000, 3000)];
  let midway = Number.NaN;
  const read: Process['read'] = (table) => {
    // The calls' events are laid by the time that the kernels are read.
    if (table === 'dispatches') midway = descriptors();
    return process.read(table);
  };
  // Only a table that is counted is read.
  const counts = new Map(process.counts).set('KERNEL_DISPATCH', 1);
  const anchor = write({ ...process, counts, read });
  expect(midway - before).toBeLessThan(10);
  expect(readdirSync(anchor.replace(/\.otf2$/, '')).length).toBe(6000);
});

const tree = (folder: string) => readdirSync(folder, { recursive: true }).sort();
const ONE_LOCATION = [
  'run_results',
  'run_results.def',
  'run_results.otf2',
  'run_results/1.def',
  'run_results/1.evt',
];

test('an archive replaces an old one whole', () => {
  const folder = tempFolder();
  write(longRun(9, 3), folder);
  write(ONE_CALL, folder);
  expect(tree(folder)).toEqual(ONE_LOCATION);
});

test('an archive that fails leaves the old one as it was', async () => {
  const folder = tempFolder();
  const anchor = write(ONE_CALL, folder);
  const tooLong = memoryProcess({ calls: [range('x'.repeat(8_000_000), 1, 2)] });
  expect(() => write(tooLong, folder)).toThrow(/cannot write .*run_results: a name of \d+ bytes/);
  expect(tree(folder)).toEqual(ONE_LOCATION);
  expect((await readOtf2(anchor)).spans.map(({ name }) => name)).toEqual(['hipFree']);
});

test("a folder of the user's own is never replaced", () => {
  const folder = tempFolder();
  mkdirSync(join(folder, 'run_results'));
  writeFileSync(join(folder, 'run_results/thesis.tex'), 'mine');
  expect(() => write(ONE_CALL, folder)).toThrow('would delete "thesis.tex"; move it, or change -o');
  expect(readFileSync(join(folder, 'run_results/thesis.tex'), 'utf8')).toBe('mine');
  expect(existsSync(join(folder, 'run_results.otf2'))).toBe(false);
});

test('an archive cannot go to a stream', () => {
  expect(() => writeOtf2(ONE_CALL, OutputFiles.stream(1), writeContext(memoryTrace(), tempFolder()))).toThrow(
    'cannot write results.otf2 to stdout: it is a folder of files; give -d a directory',
  );
});
