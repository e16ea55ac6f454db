// The report's figures, beside plain and slow ways to work them out.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Owners } from '../../../src/analysis/memory/owners';
import { runsOf } from '../../../src/analysis/runs';
import { Durations } from '../../../src/analysis/totals/durations';
import { JsonSource } from '../../../src/formats/reading/json/json-source';
import { joinTraces } from '../../../src/model/joined';
import type { Trace } from '../../../src/model/trace';
import { analyse } from '../../../src/report/analyse';
import { PagedTable } from '../../../src/store/paged-table';
import {
  memoryProcess,
  memoryTrace,
  type PlainProcess,
  randomProcess,
  SEEDED,
} from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const tmp = tempFolder();
const reportOf = (trace: Trace) =>
  analyse(runsOf(trace), { mangled: false, truncate: false, rename: false }, tmp).report;
const kernel = (start: number, end: number, name = 'k') => ({
  operation: 'KERNEL_DISPATCH_COMPLETE',
  agent: 1,
  name,
  start,
  end,
});

function unionOf(spans: readonly { start: number; end: number }[]): number {
  const times = [...new Set(spans.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const isCovered = (time: number) => spans.some(({ start, end }) => start <= time && time < end);
  return times.slice(1).reduce((sum, time, i) => sum + (isCovered(times[i]) ? time - times[i] : 0), 0);
}

test('busy time is the union of all work on a GPU, whichever process gave it', () => {
  fc.assert(
    fc.property(fc.array(randomProcess, { minLength: 1, maxLength: 3 }), (random) => {
      const processes = random.map((process) => ({ ...process, originNs: 5n }));
      const { gpus } = reportOf(memoryTrace(...processes));
      for (const agent of [1, 2]) {
        const kernels = processes.flatMap(({ dispatches }) => dispatches.filter((it) => it.agent === agent));
        const copies = processes.flatMap(({ copies }) =>
          copies.filter((it) => [it.agent, it.sourceAgent].includes(agent)),
        );
        const work = [...kernels, ...copies];
        const gpu = gpus?.find(({ name }) => name === `GPU ${agent - 1}`);
        expect(gpu && [gpu.busy_ns, gpu.kernel_ns, gpu.copy_ns ?? 0, gpu.span_ns]).toEqual(
          work.length === 0
            ? undefined
            : [
                unionOf(work),
                unionOf(kernels),
                unionOf(copies),
                Math.max(...work.map(({ end }) => end)) - Math.min(...work.map(({ start }) => start)),
              ],
        );
      }
    }),
    SEEDED,
  );
});

test("a range has the GPU time of what its thread submitted inside it, and not of another's", () => {
  const range = (name: string, start: number, end: number) => ({
    domain: 'MARKER_API' as const,
    name,
    start,
    end,
  });
  const dispatches = [15, 30, 60].map((enqueued) => ({ ...kernel(100, 100 + enqueued), enqueued }));
  const { ranges } = reportOf(
    memoryTrace({
      calls: [range('inner', 10, 20), range('outer', 0, 50)],
      dispatches: [...dispatches, { ...kernel(0, 1000), enqueued: 15, thread: 9 }],
    }),
  );
  expect(ranges?.map(({ name, gpu_ns }) => [name, gpu_ns])).toEqual([
    ['outer', 45],
    ['inner', 15],
  ]);
});

test('collectives are told from kernels, and do not hide an imbalance', () => {
  const rank = (number: number, computeNs: number): PlainProcess => ({
    pid: 10 + number,
    hostname: `node${number}`,
    environment: { RANK: `${number}` },
    dispatches: [kernel(0, computeNs), kernel(computeNs, 10e6, 'ncclDevKernel_Generic(ncclDevComm*)')],
  });
  const { gpus, findings } = reportOf(joinTraces([memoryTrace(rank(0, 3e6)), memoryTrace(rank(1, 9e6))]));
  expect(gpus?.map((gpu) => [gpu.hostname, gpu.kernel_ns, gpu.collective_ns])).toEqual([
    ['node0', 3e6, 7e6],
    ['node1', 9e6, 1e6],
  ]);
  expect(findings).toMatchObject([{ rule: 'rank-imbalance', at_stake_ns: 3e6 }]);
});

test('an idle GPU whose host only waited is not blamed on the host', () => {
  const nextStep = (name: string) =>
    reportOf(
      memoryTrace({
        calls: [{ name, start: 1e6, end: 9e6 }],
        dispatches: [kernel(0, 1e6), kernel(9e6, 10e6)],
      }),
    ).findings[0].next_step;
  expect(nextStep('hipStreamSynchronize')).toContain('waiting too');
  expect(nextStep('hipModuleLoad')).toContain('Shorten that host work');
});

test('the time between two runs is not idle time', () => {
  const runs = [0n, 10n ** 12n].map((originNs, i) => ({
    ...memoryTrace({ pid: i + 1, originNs, dispatches: [kernel(5e6, 7e6)] }),
    launchedAt: new Date(i),
  }));
  expect(reportOf(joinTraces(runs))).toMatchObject({
    runs: 2,
    gpus: [{ span_ns: 4e6, idle_ns: 0 }],
    findings: [],
  });
});

test('peak memory follows time, and not the order of the records', () => {
  const change = (what: string, start: number, address: number, size: number) => ({
    operation: `MEMORY_ALLOCATION_${what}`,
    agent: 1,
    start,
    end: start + 1,
    address,
    size,
  });
  const memory = [
    change('ALLOCATE', 0, 8, 100),
    change('ALLOCATE', 20, 8, 70),
    change('ALLOCATE', 30, 9, 50),
    change('FREE', 10, 8, 100),
  ];
  expect(reportOf(memoryTrace({ memory })).memory).toMatchObject([{ peak_bytes: 120, leaked_bytes: 120 }]);
});

test('quantiles are exact for a few durations, and within 0.4% for many', () => {
  for (const [count, tolerance] of [
    [101, 0],
    [100_001, 0.004],
  ]) {
    const values = fc.sample(fc.integer({ min: 1000, max: 2 ** 40 }), {
      ...SEEDED,
      numRuns: count,
      unbiased: true,
    });
    const durations = new Durations();
    for (const value of values) durations.add(value);
    const { median_ns, p99_ns } = durations.timing('');
    values.sort((a, b) => a - b);
    expect(Math.abs(median_ns / values[(count - 1) / 2] - 1)).toBeLessThanOrEqual(tolerance);
    expect(Math.abs(p99_ns / values[(99 * (count - 1)) / 100] - 1)).toBeLessThanOrEqual(tolerance);
    expect(durations.histogram('', 8).counts.reduce((sum, it) => sum + it)).toBe(count);
  }
});

test('a JSON array reads the same however its bytes are cut', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.jsonValue()),
      fc.integer({ min: 1, max: 40 }),
      fc.nat(2),
      async (items, size, indent) => {
        // A long integer would come back as a string.
        const text = JSON.stringify(
          { skipped: items, items },
          (_, it) => (typeof it === 'number' ? it % 1e9 : it),
          indent,
        );
        const bytes = Buffer.from(text);
        const source = new JsonSource(
          (async function* () {
            for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
          })(),
        );
        let found: unknown;
        for await (const key of source.members())
          found = await (key === 'items' ? source.list() : source.skip());
        await source.end();
        expect(found).toEqual(JSON.parse(text).items);
      },
    ),
    SEEDED,
  );
});

test('a paged table keeps more rows than fit in memory', () => {
  const table = new PagedTable(7, tmp);
  const ids = Array.from({ length: 3000 }, (_, i) => i * 1009);
  for (const id of ids) table.cells[table.rowOf(id) + 6] = id + 1;
  expect(
    ids.filter(
      (id) => table.cells[table.rowOf(id) + 6] !== id + 1 || table.cells[table.rowOf(id + 1) + 6] !== 0,
    ),
  ).toEqual([]);
  table.close();
});

test('an address is owned by whoever held it at the time', () => {
  const change = (what: string, start: number, agent: number, address: number, size: number) => ({
    operation: `MEMORY_ALLOCATION_${what}`,
    start,
    end: start + 1,
    agent,
    address,
    size,
  });
  const memory = [
    change('ALLOCATE', 10, 1, 1000, 100),
    change('ALLOCATE', 12, 2, 500, 100),
    change('FREE', 20, 1, 1000, 100),
    change('ALLOCATE', 30, 0, 900, 150),
  ];
  const owners = new Owners(memoryProcess({ memory }), tmp);
  const questions = [
    [35, 1020],
    [15, 1020],
    [25, 1020],
    [15, 1100],
    [35, 599],
    [5, 500],
  ];
  for (const [index, [time, address]] of questions.entries()) owners.ask(index, time, address);
  const answers: number[] = [];
  owners.answer((index, owner) => {
    answers[index] = owner;
  });
  expect(answers).toEqual([0, 1, Number.NaN, Number.NaN, 2, Number.NaN]);
});
