// The report tells the program's calls from those that a library makes for it.
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { catalog } from '../../../src/model/catalog/catalog';
import type { Domain } from '../../../src/model/operation';
import { analyse } from '../../../src/report/analyse';
import { memoryTrace, type PlainCall } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const MS = 1e6;
const [MAIN, OTHER] = [4100, 4101];
const [HIP_INVALID_VALUE, HIP_PEER_ACCESS_ALREADY_ENABLED, NCCL_INVALID_ARGUMENT] = [1, 704, 4];

const real = (name: string) => catalog().find((it) => it.name === name);

function call(name: string, startMs: number, endMs: number, more: Partial<PlainCall> = {}): PlainCall {
  return { name, domain: real(name)?.domain as Domain, start: startMs * MS, end: endMs * MS, ...more };
}

/** The GPU is idle from 1 ms to 101 ms, until `thread` gives it work. */
function reportOf(calls: PlainCall[], thread = MAIN) {
  const dispatches = [0, 101].map((ms) => ({
    ...{ operation: 'KERNEL_DISPATCH_COMPLETE', name: 'k', agent: 1, thread },
    ...{ start: ms * MS, end: (ms + 1) * MS },
  }));
  const trace = memoryTrace({ calls, dispatches });
  const processes = trace.processes.map((process) => ({
    ...process,
    operations: process.operations.map((it) => ({ ...it, returns: real(it.name)?.returns ?? it.returns })),
  }));
  const naming = { mangled: false, truncate: false, rename: false };
  return analyse(runsOf({ ...trace, processes }), naming, tempFolder()).report;
}

function hostWasIn(calls: PlainCall[], thread?: number): string | undefined {
  const idle = reportOf(calls, thread).findings.find(({ rule }) => rule === 'gpu-idle');
  return /The host was in (.*?)\.( |$)/.exec(idle?.evidence ?? '')?.[1];
}

const failuresOf = (calls: PlainCall[]) =>
  reportOf(calls).errors?.map(({ name, calls, functions }) => `${calls} ${name} from ${functions}`);

test.each(['ncclAllReduce', 'rocDecDecodeFrame', 'rocJpegDecode'])(
  "time in %s is that function's, whatever it calls",
  (name) => {
    const calls = [call('hipStreamSynchronize', 20, 30), call(name, 11, 71), call('hipMalloc', 71, 101)];
    const shares = `${name} (60%), hipMalloc (30%), its own code (10%)`;
    expect([hostWasIn(calls), hostWasIn(calls.toReversed())]).toEqual([shares, shares]);
  },
);

test("a library's calls of its own functions count once, even with the same times", () => {
  const calls = [
    call('hipGetDevice', 0, 1),
    call('ncclSend', 1, 41, { correlation: 9 }),
    call('ncclGroupEnd', 1, 101, { correlation: 8 }),
    call('ncclAllToAll', 1, 101, { correlation: 7 }),
  ];
  expect(hostWasIn(calls)).toBe('ncclAllToAll (100%)');
});

test("a thread that only works while another is in a library is taken for the library's", () => {
  const calls = [call('hipMemsetAsync', 91, 101, { thread: OTHER }), call('ncclCommInitAll', 21, 102)];
  expect(hostWasIn(calls, OTHER)).toBe('ncclCommInitAll (80%), its own code (20%)');
  const independent = [...calls, call('hipGetDevice', 103, 104, { thread: OTHER })];
  expect(hostWasIn(independent, OTHER)).toBe('its own code (90%), hipMemsetAsync (10%)');
});

test("only the program's own calls can fail", () => {
  const calls = [
    call('hipFuncGetAttributes', 2, 3, { result: HIP_INVALID_VALUE }),
    call('ncclSend', 4, 5, { result: NCCL_INVALID_ARGUMENT }),
    call('ncclAllToAll', 1, 6, { result: NCCL_INVALID_ARGUMENT }),
    call('hipMemset', 2, 3, { result: HIP_INVALID_VALUE, thread: OTHER }),
    call('hipMemset', 6, 8, { result: HIP_INVALID_VALUE }),
  ];
  expect(failuresOf(calls)).toEqual([
    '2 hipErrorInvalidValue from hipMemset',
    '1 ncclInvalidArgument from ncclAllToAll',
  ]);
});

test('turning peer access on again is no failure, also where no call of RCCL was traced', () => {
  const again = call('hipDeviceEnablePeerAccess', 1, 2, { result: HIP_PEER_ACCESS_ALREADY_ENABLED });
  expect(failuresOf([again])).toEqual([]);
});
