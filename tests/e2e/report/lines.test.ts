// What the report says with call stacks, against the lines of the program's source.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RULES } from '../../../src/report/rules/index.js';
import { buildApp, trace } from '../../support/index.js';
import { retimedFindings } from '../../support/made-up/retimed-findings.js';
import { reportOn, succeeding } from '../../support/subcommands.js';

const SOURCE = readFileSync(new URL('../../apps/faulty_lines.hip', import.meta.url), 'utf8').split('\n');
const lineOf = (fault: string) => SOURCE.findIndex((line) => line.endsWith(`// ${fault}`)) + 1;
const TWO_RANKS = ['sh', '-c', 'export WORLD_SIZE=2; RANK=0 "$@" & RANK=1 "$@" && wait $!', 'sh'];

async function traced(fault: string) {
  const app = await buildApp('faulty_lines', { link: ['hip', 'roctx'], flags: ['-gline-tables-only'] });
  const wrapper = fault === 'rank-imbalance' ? TWO_RANKS : [];
  const run = await trace(['--call-stacks', '-f', 'capture'], [...wrapper, app, fault]);
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

const KERNEL_NS: Record<string, number> = {
  'gpu-idle': 60e6,
  'launch-bound': 1000,
  'slow-step': 5e6,
  'slow-step computing': 30e6,
  'exposed-communication': 1e6,
  'rank-imbalance': 10e6,
};

/** late-rank.test.ts has the line of a late rank, and jitter has none. */
const WITH_LINES = Object.keys(RULES).filter((rule) => !['late-rank', 'rank-jitter'].includes(rule));

test.each([...WITH_LINES, 'slow-step computing', 'api-errors launching'])(
  '%s names its line',
  async (fault) => {
    const pace = { kernelNs: KERNEL_NS[fault] ?? 20_000, hostNs: { 'load batch': 150e6, checkpoint: 200e6 } };
    const findings = retimedFindings((await traced(fault)).file('.capture'), pace);
    expect(findings.find(({ rule }) => fault.startsWith(rule))).toMatchObject({
      evidence: expect.stringContaining(`(faulty_lines.hip:${lineOf(fault)})`),
      line: { file: expect.stringMatching(/faulty_lines\.hip$/), line: lineOf(fault) },
    });
  },
);

test('the lines join ranks, add up to the kernels, and follow the names that are asked for', async () => {
  const { folder } = await traced('rank-imbalance');
  const line = lineOf('rank-imbalance');
  const { lines = [], kernels } = await reportOn(folder, '-M');
  expect(Object.fromEntries(lines.map((it) => [it.line, it.launches]))).toEqual({
    [line - 1]: 60,
    [line]: 26,
  });
  expect(lines[0].kernels).toMatchObject([{ name: kernels?.[0].name, gpu_ns: lines[0].gpu_ns }]);
  expect(lines[0].gpu_ns + lines[1].gpu_ns).toBe(kernels?.[0].total_ns);
  const row = `faulty_lines\\.hip:${line} rank_imbalance`;
  expect((await succeeding('report', folder)).stdout).toMatch(new RegExp(`^${row} +26 .*% +step\\(`, 'm'));
  expect((await succeeding('report', folder, '--markdown')).stdout).toMatch(new RegExp(`${row}\` \\| 26 `));
});

test('a leak is given with the line that allocated it, and that line’s caller', async () => {
  const { findings } = await reportOn((await traced('memory-leak')).folder);
  const caller = SOURCE.findIndex((line) => line.includes('programs.at(')) + 1;
  expect(findings.find(({ rule }) => rule === 'memory-leak')).toMatchObject({
    evidence: expect.stringContaining(`called from main (faulty_lines.hip:${caller})`),
    line: { line: lineOf('memory-leak'), caller: { function: 'main', line: caller } },
  });
});
