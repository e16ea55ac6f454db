// Each rule, on a program that has its fault and on that program's repaired twin.
import { expect, test } from 'vitest';
import { RULES } from '../../../src/report/rules/index.js';
import { buildApp, newestRuntime, type Run, runtimes, trace } from '../../support/index.js';
import { retimedFindings } from '../../support/made-up/retimed-findings.js';
import { reportOn } from '../../support/subcommands.js';

function findingsOf(run: Run, kernelNs: number) {
  expect(run.exitCode, run.stderr).toBe(0);
  return retimedFindings(run.file('.capture'), {
    kernelNs,
    hostNs: { 'load batch': 150e6, checkpoint: 200e6 },
  });
}

const TWO_RANKS = ['sh', '-c', 'export WORLD_SIZE=2; RANK=0 "$@" & RANK=1 "$@" && wait $!', 'sh'];

const CASES = [
  {
    rule: 'gpu-idle',
    kernelNs: 60e6,
    evidence: /idle for \d+ ms, 3\d% of the steady state.* its own code \(100%\).* the range "load batch"/,
  },
  {
    rule: 'launch-bound',
    kernelNs: 1000,
    evidence: /^GPU 0 waited 9.00 µs on average before each of 999 launches.* beside 1.00 ms in kernels/,
  },
  {
    rule: 'slow-step',
    kernelNs: 5e6,
    evidence:
      /^Step 8 took 220 ms, against a median of 20.\d ms.* idled 200 ms longer.* the range "checkpoint"/,
  },
  {
    rule: 'exposed-communication',
    kernelNs: 1e6,
    evidence: /^Collectives ran for .* 3\d% of the steady state/,
  },
  { rule: 'blocking-copy', evidence: /^(39|40) calls of hipMemcpy held/ },
  { rule: 'pageable-copy', evidence: /moved 320 MiB of pageable/ },
  { rule: 'small-copies', evidence: /^400 copies below 64.0 KiB, of 1.00 KiB/ },
  { rule: 'excess-sync', evidence: /^40[01] calls of hipStreamSynchronize each drained/ },
  { rule: 'alloc-in-loop', evidence: /^199 calls of hipFree and hipMalloc/ },
  { rule: 'memory-leak', evidence: /^12.0 MiB on GPU 0 was never freed, in 3 allocations by hipMalloc/ },
  { rule: 'scratch-use', evidence: /spill<64>\(int\*, int\) \(2\d\d B a work-item/ },
  { rule: 'api-errors', evidence: /^3 calls failed: hipErrorInvalidDevice from hipSetDevice\.$/ },
  {
    rule: 'rank-imbalance',
    kernelNs: 10e6,
    wrapper: TWO_RANKS,
    evidence: /kernels of rank 1 ran for 600 ms, 50% above .* Those of rank 0 ran for 200 ms/,
  },
];

/** Their ranks wait for each other, so late-rank.test.ts has their cases. */
const OF_JOBS = ['late-rank', 'rank-jitter'];

test('every rule has a case', () => {
  expect([...CASES.map(({ rule }) => rule), ...OF_JOBS].sort()).toEqual(Object.keys(RULES).sort());
});

test.each(CASES)('$rule', async ({ rule, kernelNs = 20_000, wrapper = [], evidence }) => {
  const app = await buildApp('faults', { link: ['hip', 'roctx'] });
  async function findingsFor(twin: string) {
    const findings = findingsOf(await trace(['-f', 'capture'], [...wrapper, app, rule, twin]), kernelNs);
    const stakes = findings.map(({ at_stake_ns }) => at_stake_ns ?? -1);
    expect(stakes).toEqual(stakes.toSorted((a, b) => b - a));
    return findings;
  }
  expect((await findingsFor('faulty'))[0]).toMatchObject({ rule, evidence: expect.stringMatching(evidence) });
  expect((await findingsFor('repaired')).map((finding) => finding.rule)).not.toContain(rule);
});

test.each(runtimes)(
  "HIP $version's own memory is no leak, nor are its own failed calls errors",
  async (runtime) => {
    const app = await buildApp('faults', { runtime, link: ['hip', 'roctx'] });
    const run = await trace(['-s', '-f', 'capture'], [app, 'memory-leak', 'faulty']);
    const { memory, errors } = await reportOn(run.folder);
    expect(memory?.filter(({ leaked_bytes }) => leaked_bytes !== 0)).toMatchObject([
      { name: 'GPU 0', leaked_bytes: 12 << 20 },
    ]);
    expect(errors ?? []).toEqual([]);
  },
);

test('leaks are unknown where a free may have gone unrecorded', async () => {
  const app = await buildApp('faults', { link: ['hip', 'roctx'] });
  for (const flags of [['--capture-range', 'work'], ['--memory-allocation-trace']]) {
    const run = await trace([...flags, '-f', 'capture'], [app, 'memory-leak', 'faulty']);
    const { memory, unknown, findings } = await reportOn(run.folder);
    expect(new Set(memory?.map(({ leaked_bytes }) => leaked_bytes))).toEqual(new Set([null]));
    expect(unknown).toContain('leaks');
    expect(findings.map(({ rule }) => rule)).not.toContain('memory-leak');
  }
});

test('small and pageable copies are found without HIP calls when kernels make them', async () => {
  const app = await buildApp('faults', { runtime: newestRuntime, link: ['hip', 'roctx'] });
  async function evidenceOf(twin: string) {
    const run = await trace(['--kernel-trace', '--memory-copy-trace'], [app, 'small-pageable-copies', twin]);
    expect(run.gpuLog().filter((it) => 'name' in it && it.name.includes('copyBuffer'))).toHaveLength(400);
    return Object.fromEntries(findingsOf(run, 20_000).map((it) => [it.rule, it.evidence]));
  }
  expect(await evidenceOf('faulty')).toMatchObject({
    'small-copies': expect.stringMatching(/^400 copies below 64.0 KiB, of 1.00 KiB/),
    'pageable-copy': expect.stringMatching(/^400 copies moved 400 KiB of pageable/),
  });
  expect(await evidenceOf('repaired')).not.toHaveProperty('pageable-copy');
});
