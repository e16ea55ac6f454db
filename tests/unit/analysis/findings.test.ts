// The first finding is the cause, and what is no fault of the user's gets none.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isExpected } from '../../../src/analysis/calls/roles';
import { GapSample } from '../../../src/analysis/idle/gaps';
import { runsOf } from '../../../src/analysis/runs';
import { joinTraces } from '../../../src/model/joined';
import type { Trace } from '../../../src/model/trace';
import { analyse } from '../../../src/report/analyse';
import { memoryTrace, type PlainCall, type PlainProcess, SEEDED } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const [US, MS] = [1e3, 1e6];
const [MAIN, WORKER] = [4100, 4101];
const tmp = tempFolder();

/** A host that feeds one stream, on an ideal clock. */
class Program {
  readonly calls: PlainCall[] = [];
  readonly dispatches: NonNullable<PlainProcess['dispatches']>[number][] = [];
  private host = 0;
  private gpu = 0;

  call(name: string, ns: number, thread = MAIN) {
    this.calls.push({ name, start: this.host, end: this.host + ns, thread });
    this.work(ns);
  }
  work(ns: number) {
    this.host += ns;
  }
  launch(ns: number, { name = 'k', thread = MAIN, delayNs = 0, privateBytes = 0 } = {}) {
    const enqueued = this.host;
    this.call('hipLaunchKernel', 5 * US, thread);
    const start = Math.max(this.host, this.gpu) + delayNs;
    this.gpu = start + ns;
    const operation = 'KERNEL_DISPATCH_COMPLETE';
    this.dispatches.push({ operation, agent: 1, name, thread, enqueued, start, end: this.gpu, privateBytes });
  }
  wait(name = 'hipStreamSynchronize', moreNs = 10 * US) {
    this.call(name, Math.max(0, this.gpu - this.host) + moreNs);
  }
  range(name: string, body: () => void) {
    const start = this.host;
    this.work(US);
    body();
    this.calls.push({ domain: 'MARKER_API', name, start, end: this.host });
  }
}

function loop(step: (program: Program, number: number) => void, more: PlainProcess = {}): PlainProcess {
  const program = new Program();
  for (let number = 1; number <= 20; number++) program.range(`step ${number}`, () => step(program, number));
  return { calls: program.calls, dispatches: program.dispatches, ...more };
}

const findingsOf = (...processes: PlainProcess[]) =>
  findingsIn(joinTraces(processes.map((process) => memoryTrace(process))));

function findingsIn(trace: Trace) {
  return analyse(runsOf(trace), { mangled: false, truncate: false, rename: false }, tmp).report.findings;
}

const only = (rule: string, evidence: RegExp) => [{ rule, evidence: expect.stringMatching(evidence) }];

function stalling(stall: (program: Program) => void, at = 8) {
  return loop((it, number) => {
    it.launch(10 * MS);
    it.wait();
    if (number === at) stall(it);
    it.launch(MS);
  });
}

test('start-up is not judged', () => {
  expect(findingsOf(stalling((it) => it.call('hipModuleLoad', 5000 * MS), 1))).toEqual([]);
});

test('a stall that the scheduler could cause is no slow step, unless its own range or call explains it', () => {
  expect(findingsOf(stalling((it) => it.work(40 * MS)))).toEqual([]);
  expect(findingsOf(stalling((it) => it.work(400 * MS)))).toMatchObject(only('slow-step', /^Step 8 /));
  expect(findingsOf(stalling((it) => it.range('save', () => it.work(40 * MS))))).toMatchObject(
    only('slow-step', /^Step 8 .* the range "save"/),
  );
  expect(findingsOf(stalling((it) => it.call('hipModuleLoad', 40 * MS)))).toMatchObject(
    only('slow-step', /^Step 8 .* in hipModuleLoad/),
  );
});

test('a free explains a slow step by its own time, and not by waiting for a GPU that stalled', () => {
  const waiting = stalling((it) => {
    it.launch(MS, { delayNs: 40 * MS });
    it.wait('hipFree');
  });
  expect(findingsOf(waiting)).toEqual([]);
  expect(findingsOf(stalling((it) => it.wait('hipFree', 40 * MS)))).toMatchObject(
    only('slow-step', /^Step 8 .* in hipFree/),
  );
});

test("the main thread's range names a gap that a worker ends", () => {
  const process = loop((it) => {
    it.range('input', () => it.range('decode', () => it.work(5 * MS)));
    it.launch(10 * MS, { thread: WORKER });
    it.wait();
  });
  expect(findingsOf(process)).toMatchObject(only('gpu-idle', /its own code .* the range "decode"/));
});

test("a wait for an idle GPU is not the host's work, nor is a delay of work that was queued", () => {
  const blocked = loop((it) => {
    it.launch(MS);
    it.wait('hipMemcpyWithStream', 400 * MS);
  });
  const queued = loop((it) => it.launch(10 * MS, { delayNs: 10 * MS }));
  expect(findingsOf(blocked)).toMatchObject(only('gpu-idle', /hipMemcpyWithStream .* is waiting/));
  expect(findingsOf(queued)).toMatchObject(only('gpu-idle', /^(?!.*own code).* already queued/));
});

test.each(['hipStreamSynchronize', 'hipFree'])(
  'short delays of the only GPU during %s are no finding',
  (wait) => {
    const process = loop((it) => {
      it.launch(MS, { delayNs: 2 * MS });
      it.wait(wait, wait === 'hipFree' ? US : 2 * MS);
    });
    const trace = memoryTrace(process);
    const whole = {
      ...trace,
      settings: { ...trace.settings, sources: [...trace.settings.sources, 'memory-copy' as const] },
    };
    expect(findingsOf(process)).toMatchObject(only('gpu-idle', /is waiting/));
    expect(findingsIn(whole)).toEqual([]);
  },
);

test("kernels that were trimmed from another tool's file are no idle time", () => {
  const { calls, dispatches = [] } = loop((it) => {
    it.work(20 * MS);
    it.launch(MS);
  });
  const numbered = (stride: number) => ({
    ...memoryTrace({ calls, dispatches: dispatches.map((it, i) => ({ ...it, id: 1 + i * stride })) }),
    isUnverified: true,
  });
  expect([1, 500].map((stride) => findingsIn(numbered(stride)).length)).toEqual([1, 0]);
});

test('among short kernels, the time of a slow launch is that of launching', () => {
  const process = loop((it) => {
    for (let kernel = 0; kernel < 50; kernel++) it.launch(US);
    it.call('hipLaunchKernel', MS);
  });
  expect(findingsOf(process)).toMatchObject(only('launch-bound', /on average/));
});

test("PyTorch's reads of values on ROCm are waits, and the advice is PyTorch's", () => {
  const process = loop((it) => {
    for (let layer = 0; layer < 100; layer++) it.launch(50 * US, { name: 'void at::native::kernel()' });
    it.range('log', () => {
      for (let value = 0; value < 10; value++) {
        it.wait('hipMemcpyWithStream');
        it.work(100 * US);
        it.launch(2 * US);
      }
    });
  });
  const findings = findingsOf(process);
  expect(findings).toMatchObject(only('excess-sync', /calls of hipMemcpyWithStream .* the range "log"/));
  expect(findings[0].next_step).toContain('.item()');
});

test('ranks that wait in a collective for a slow step do not hide its cause', () => {
  const rank = (number: number) =>
    loop(
      (it, step) => {
        if (step === 8 && number === 1) it.range('save', () => it.work(300 * MS));
        it.launch(10 * MS);
        it.launch(step === 8 && number === 0 ? 302 * MS : MS, { name: 'ncclDevKernel_Generic' });
        it.wait();
      },
      { pid: MAIN, hostname: `node${number}`, environment: { RANK: `${number}` } },
    );
  expect(findingsOf(rank(0), rank(1))).toMatchObject(only('slow-step', /^In rank 1: Step 8 .* "save"/));
});

test.each([
  ['ncclDevKernel_Generic_1(ncclDevKernelArgsStorage<4096ul>)', false],
  ['void at::native::reduce_kernel<512, 1>()', false],
  ['Cijk_Ailk_Bljk_HHS_BH_MT256x256', false],
  ['_ZN7rocprim6detail4scanEv', false],
  ['attend(float*)', true],
  ['void Kokkos::Impl::hip_parallel_launch_local_memory<Mine>()', true],
])('scratch memory in %s is advised on: %s', (name, isAdvised) => {
  const findings = findingsOf(loop((it) => it.launch(MS, { name, privateBytes: 520 })));
  expect(findings.some(({ rule }) => rule === 'scratch-use')).toBe(isAdvised);
});

test("a probe's no is expected, and a fault that it brings to light is not", () => {
  expect(isExpected('hipErrorInvalidValue', 'hipPointerGetAttributes')).toBe(true);
  expect(isExpected('hipErrorNotFound', 'hipModuleGetFunction')).toBe(true);
  expect(isExpected('hipErrorIllegalAddress', 'hipEventQuery')).toBe(false);
  expect(isExpected('hipErrorInvalidValue', 'hipMemcpy')).toBe(false);
});

test('a sample of gaps stays small, keeps the long ones, and sums to the whole', () => {
  const lengths = fc.sample(fc.integer({ min: 1000, max: 90_000 }), { ...SEEDED, numRuns: 997 });
  const sample = new GapSample(1);
  let total = 0;
  for (let i = 0; i < 200_000; i++) {
    const ns = i === 777 ? 50 * MS : lengths[i % lengths.length];
    sample.add(total, total + ns, 1, 'kernel', 0);
    total += ns;
  }
  expect(sample.kept.length).toBeLessThan(8192);
  expect(sample.kept.find(({ ns }) => ns === 50 * MS)?.weight).toBe(1);
  expect(sample.kept.reduce((sum, { ns, weight }) => sum + ns * weight, 0) / total).toBeCloseTo(1, 2);
});
