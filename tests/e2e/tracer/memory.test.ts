// Allocations and scratch, against what the program says, and how CSV files name their agents.
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { buildApp, type CsvRow, type Run, runtimes, trace, untraced } from '../../support/index.js';

function printedRecords(run: Run) {
  expect(run.exitCode, run.stderr).toBe(0);
  return run.stdout
    .trimEnd()
    .split('\n')
    .map((line) => {
      const [operation, node, size, address, before, after] = line.split(' ');
      return { operation, node: Number(node), size, address, before: BigInt(before), after: BigInt(after) };
    });
}

function expectTimes({ Start_Timestamp, End_Timestamp }: CsvRow): void {
  expect(Start_Timestamp).toBeGreaterThan(0n);
  // Some hosts' clocks step by 10 ns, in which a call can begin and end.
  expect(End_Timestamp).toBeGreaterThanOrEqual(Start_Timestamp);
}

/** The agent and size of each record, which a capture has for frees too. */
function capturedBlocks(run: Run): number[][] {
  const capture = openCapture(run.file('.capture'));
  const blocks: number[][] = [];
  for (const { length, agent, size } of capture.processes[0].read('memory')) {
    for (let row = 0; row < length; row++) blocks.push([agent[row], size[row]]);
  }
  capture.close();
  return blocks;
}

/** Far above the error of our clock, and below the time between most of the program's calls. */
const CLOCK_SLACK_NS = 5000n;

describe.each(runtimes)('ROCr of $version', (runtime) => {
  test('records every allocation, failure and free, through a restart', async () => {
    const run = await trace(
      ['--memory-allocation-trace'],
      [await buildApp('allocations', { runtime, link: ['hsa'] })],
    );
    const printed = printedRecords(run);
    const rows = run.csv('memory_allocation_trace');
    expect(rows).toMatchObject(
      printed.map(({ operation, node, size, address }, i) => ({
        Operation: `MEMORY_ALLOCATION_${operation}`,
        Agent_Id: operation.endsWith('FREE') ? '' : `Agent ${node}`,
        Allocation_Size: operation.endsWith('FREE') ? '0' : size,
        Address: address,
        Correlation_Id: String(i + 1),
      })),
    );
    for (const [i, row] of rows.entries()) {
      expectTimes(row);
      expect(row.Start_Timestamp).toBeGreaterThan(printed[i].before - CLOCK_SLACK_NS);
      expect(row.End_Timestamp).toBeLessThan(printed[i].after + CLOCK_SLACK_NS);
    }
    expect(capturedBlocks(run)).toEqual(
      printed.map(({ node, size }) => [node < 0 ? Number.NaN : node, Number(size)]),
    );
  });

  // They came with ROCr 6.1, which Debian's HIP 5.7 runs on too.
  const hasScratchEvents = !runtime.version.startsWith('6.0');

  test.each(hasScratchEvents ? [[], ['--kernel-trace']].map((flags) => ({ flags })) : [])(
    'records scratch, with $flags',
    async ({ flags }) => {
      const run = await trace(['--scratch-memory-trace', ...flags], [await buildApp('scratch', { runtime })]);
      expect(run.exitCode, run.stderr).toBe(0);
      // Two threads raise these events.
      const rows = run.csv('scratch_memory_trace').sort((a, b) => Number(a.End_Timestamp - b.End_Timestamp));
      const events = rows.map((row) => `${row.Operation.slice('SCRATCH_MEMORY_'.length)} ${row.Alloc_Flags}`);
      // Flag 1 is for one use. Before 7, ROCr has no event for the end of scratch that a queue kept.
      const kept = Number.parseInt(runtime.version, 10) < 7 ? ['ALLOC 0'] : ['ALLOC 0', 'FREE 0'];
      expect(events).toEqual([...kept, 'ALLOC 1', 'FREE 1', 'ALLOC 1', 'FREE 1', ...kept]);
      const needs = run
        .gpuLog()
        .flatMap((it) => (it.op === 'dispatch' && it.private_segment ? [it.private_segment] : []));
      const sizes = rows
        .filter((row) => row.Operation.endsWith('ALLOC'))
        .map((row) => Number(row.Allocation_Size));
      // At least one wave of 64 must fit.
      expect(sizes.map((size, i) => size >= needs[i] * 64)).toEqual(needs.map(() => true));
      const queue = flags.length > 0 ? run.csv('kernel_trace')[0].Queue_Id : rows[0].Queue_Id;
      expect(Number(queue)).toBeGreaterThan(0);
      for (const row of rows) {
        expectTimes(row);
        expect(row).toMatchObject({ Agent_Id: 'Agent 1', Queue_Id: queue });
        if (row.Operation.endsWith('FREE')) expect(row.Allocation_Size).toBe('0');
      }
    },
  );

  test.each(hasScratchEvents ? [] : [runtime.version])(
    'has no scratch events in %s, and runs on',
    async () => {
      const command = [await buildApp('scratch', { runtime })];
      const run = await trace(['--scratch-memory-trace'], command);
      expect(run.exitCode).toBe((await untraced(command)).exitCode);
      expect(run.files()).toEqual([]);
    },
  );
});

describe.each(['ROCR_VISIBLE_DEVICES', 'HIP_VISIBLE_DEVICES'])(
  'when %s leaves only the third GPU',
  (variable) => {
    test.each([
      ['absolute', 'Agent 0', 'Agent 3'],
      ['relative', 'Agent 0', 'Agent 3'],
      ['type-relative', 'CPU 0', 'GPU 2'],
    ])('-A %s calls the host "%s" and it "%s"', async (mode, cpu, gpu) => {
      const run = await trace(['-A', mode], [await buildApp('round_trip')], {
        env: { VGPU_COUNT: '4', [variable]: '2' },
      });
      expect(run.exitCode, run.stderr).toBe(0);
      expect(new Set(run.gpuLog().map((it) => it.gpu))).toEqual(new Set([2]));
      expect(run.csv('kernel_trace')).toMatchObject([{ Agent_Id: gpu }]);
      expect(run.csv('memory_copy_trace')).toMatchObject([
        { Direction: 'MEMORY_COPY_HOST_TO_DEVICE', Source_Agent_Id: cpu, Destination_Agent_Id: gpu },
        { Direction: 'MEMORY_COPY_DEVICE_TO_HOST', Source_Agent_Id: gpu, Destination_Agent_Id: cpu },
      ]);
      const calls = new Map(run.csv('hip_api_trace').map((row) => [row.Function, row.Correlation_Id]));
      expect(run.csv('memory_allocation_trace').filter((row) => row.Address === run.stdout)).toMatchObject([
        { Agent_Id: gpu, Allocation_Size: String(3 << 20), Correlation_Id: calls.get('hipMalloc') },
        { Operation: 'MEMORY_ALLOCATION_FREE', Correlation_Id: calls.get('hipFree') },
      ]);
    });
  },
);
