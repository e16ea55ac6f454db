// Collective kernels go by what launched them.
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { analyse } from '../../../src/report/analyse';
import { memoryTrace, type PlainCall } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const GENERIC = 'ncclDevKernel_Generic';
const THREAD = 4100;

const call = (name: string, start: number, end: number, thread = THREAD): PlainCall => ({
  ...{ name, start, end, thread },
  domain: 'RCCL_API',
});

/** The name and count of each row, for kernels that are launched at these times. */
function rowsOf(calls: PlainCall[], launches: number[], name = GENERIC) {
  const dispatches = launches.map((enqueued) => ({
    ...{ operation: 'KERNEL_DISPATCH_COMPLETE', name, agent: 1, thread: THREAD },
    ...{ enqueued, start: 1000 + enqueued, end: 1001 + enqueued },
  }));
  const naming = { mangled: false, truncate: false, rename: false };
  const { report } = analyse(runsOf(memoryTrace({ calls, dispatches })), naming, tempFolder());
  return report.collectives?.map(({ name, calls }) => `${calls} ${name}`).sort();
}

test("a kernel has the call around its launch, and not another thread's", () => {
  const calls = [call('ncclAllReduce', 10, 20), call('ncclBroadcast', 30, 40, THREAD + 1)];
  expect(rowsOf(calls, [15, 35])).toEqual(['1 all-reduce', '1 unknown collective']);
});

test("the end of the outermost group launches all the group's calls", () => {
  const names = ['GroupStart', 'AllGather', 'GroupStart', 'Broadcast', 'GroupEnd', 'GroupEnd', 'Reduce'];
  const calls = names.map((name, i) => call(`nccl${name}`, 10 * i, 10 * i + 8));
  expect(rowsOf(calls, [52, 54, 62])).toEqual(['1 reduce', '2 all-gather + broadcast']);
});

test('the calls that RCCL makes itself name nothing', () => {
  const own = ['GroupStart', 'Send', 'Recv', 'GroupEnd'].map((name, i) =>
    call(`nccl${name}`, 10 * i + 1, 10 * i + 9),
  );
  expect(rowsOf([...own, call('ncclAllToAll', 0, 50)], [35])).toEqual(['1 all-to-all']);
});

test('without calls, a kernel goes by its own name', () => {
  expect(rowsOf([], [5], 'void vllm::cross_device_reduce_2stage<float, 2>(float*)')).toEqual([
    '1 all-reduce',
  ]);
  expect(rowsOf([], [5], 'gemm')).toBeUndefined();
});
