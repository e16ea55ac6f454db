import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import type { Frame } from '../../../src/model/stacks/stacks.js';
import { projectRoot } from '../../setup/cache.mjs';
import { accountOf, GPU_FLAGS, workOf } from '../../support/checks/gpu-work.js';
import { buildApp, newestRuntime, runtimes, trace } from '../../support/index.js';
import { defaultRuntime, type Runtime } from '../../support/machine.js';
import { python } from '../../support/programs/python.js';

interface Printed {
  scenario: string;
  line: number;
  nodes: [tag: number, line: number][];
}

const ownLine = (frames: readonly Frame[]) =>
  frames.findLast(({ file, function: name }) => file.endsWith('graph_stacks.hip') && !name.includes('stub'))
    ?.line;

function buildModule(runtime: Runtime): Promise<string> {
  const flags = ['--cuda-device-only', '--no-gpu-bundle-output', '-Wno-unused-command-line-argument'];
  return buildApp('graph_module', { runtime, link: [], flags });
}

/** Each launch as the program printed it, and as it was traced. A node's line is undefined if it was not told. */
async function launchesOf(scenarios: string[], runtime: Runtime, env = {}, flags = GPU_FLAGS) {
  const [app, MODULE] = await Promise.all([
    buildApp('graph_stacks', {
      runtime,
      link: ['hip', 'roctx'],
      flags: ['-Xarch_host', '-g', '-Xarch_host', '-O0'],
    }),
    buildModule(runtime),
  ]);
  const run = await trace(['--call-stacks', '--hip-trace', ...flags, '-f', 'capture'], [app, ...scenarios], {
    runtime,
    env: { MODULE, ...env },
  });
  expect(run.exitCode, run.stderr).toBe(0);
  const work = workOf(run);
  const capture = openCapture(run.file('.capture'));
  const rows = [
    ...work.dispatches.map((row) => ({
      ...row,
      tag: work.kernels.includes(row) ? row.groupBytes : 0,
      what: `${row.symbol} ${row.copyBytes}`,
    })),
    ...work.copies.map((row) => ({ ...row, tag: 0, what: `${row.direction} ${row.size}` })),
  ]
    .sort((a, b) => a.node - b.node)
    .map(({ call, tag, what, stack }) => {
      const frames = capture.processes[0].stacks?.at(stack) ?? [];
      const parting = frames.findIndex(({ kind }) => kind === 'graph');
      const [launch, node] = parting < 0 ? [frames, []] : [frames.slice(0, parting), frames.slice(parting)];
      return { call, tag, what, launchLine: ownLine(launch), line: ownLine(node) };
    });
  capture.close();
  const calls = [...work.calls.values()].sort((a, b) => a.correlation - b.correlation);
  const launches = calls.filter(({ name }) => name === 'hipGraphLaunch');
  const printed = accountOf<Printed>(work);
  expect(launches).toHaveLength(printed.length);
  expect(
    calls.map(({ name }) => name).filter((name) => /Get(?!LastError|Function)|Peek|NameRef/.test(name)),
  ).toEqual([]);
  return printed.map((it, index) => ({
    ...it,
    traced: rows.filter(({ call }) => call === launches[index].correlation),
  }));
}

type Launch = Awaited<ReturnType<typeof launchesOf>>[number];

/** Kernels by tag. Copies and fills are in order, and HIP may make each in several parts. */
function expectLines({ scenario, line, nodes, traced }: Launch): void {
  const seen = traced
    .filter((it, index) => it.tag || !index || it.line !== traced[index - 1].line)
    .map(({ tag, line }) => [tag, line]);
  const byTag = (pairs: unknown[][]) => pairs.toSorted((a, b) => Number(a[0]) - Number(b[0]));
  expect.soft(byTag(seen), scenario).toEqual(byTag(nodes));
  expect.soft(new Set(traced.map(({ launchLine }) => launchLine)), scenario).toEqual(new Set([line]));
}

/** Returns how many kernels have the launch's stack alone. */
function expectNoWrongLine(launches: Launch[]): number {
  let untold = 0;
  for (const { nodes, traced, line } of launches) {
    const lines = new Map(nodes);
    const kernels = traced.filter(({ tag }) => tag);
    expect(
      kernels.filter((it) => it.launchLine !== line || (it.line && it.line !== lines.get(it.tag))),
    ).toEqual([]);
    untold += kernels.filter((it) => !it.line).length;
  }
  return untold;
}

const SCENARIOS = [
  ...['chain', 'forks', 'transfers', 'symbols', 'clones', 'lifetimes'],
  ...['updates', 'changes', 'disabled', 'threads', 'paused', 'modules'],
];

test.each(runtimes)(
  'each node has the line that made it, below the launch: HIP $version',
  async (runtime) => {
    // Before 6.2, a fill's arguments have a layout that the tracer does not read.
    const scenarios = Number.parseFloat(runtime.version) < 6.2 ? [...SCENARIOS] : [...SCENARIOS, 'fills'];
    // HIP 6.4 corrupts its heap on some of these graphs, traced or not.
    if (runtime.version !== '6.4') scenarios.push('random', 'nested');
    const launches = await launchesOf(scenarios, runtime);
    expect(new Set(launches.map(({ scenario }) => scenario))).toEqual(new Set(scenarios));
    const isUnsure = ({ scenario }: Launch) => scenario === 'nested' && runtime.version === '6.3.3';
    launches.filter((it) => !isUnsure(it)).forEach(expectLines);
    expectNoWrongLine(launches);
  },
);

test("where HIP's order is not known, only like kernels of parallel branches lose their line", async () => {
  const env = { DEBUG_HIP_GRAPH_SEGMENT_SCHEDULING: '0' };
  const [chain, , forks, , ...random] = await launchesOf(['chain', 'forks', 'random'], newestRuntime, env);
  expectLines(chain);
  expect(expectNoWrongLine([forks])).toBe(forks.nodes.length - 2);
  expectNoWrongLine(random);
});

test.each(GPU_FLAGS)('with %s alone, what is traced has its line or none', async (flag) => {
  const [all] = await launchesOf(['transfers'], newestRuntime);
  const [some] = await launchesOf(['transfers'], newestRuntime, {}, [flag]);
  expect(expectNoWrongLine([some])).toBe(0);
  const told = some.traced.filter(({ line }) => line);
  expect(told).not.toEqual([]);
  const lines = new Set(all.traced.map(({ line, what }) => `${line} ${what}`));
  expect(told.filter(({ line, what }) => !lines.has(`${line} ${what}`))).toEqual([]);
});

test.each([1, 4])('no line is wrong when the program is far ahead of %i queues', async (queues) => {
  const env = { ROC_AQL_QUEUE_SIZE: '256', GPU_MAX_HW_QUEUES: `${queues}` };
  const launches = await launchesOf(['far-ahead'], newestRuntime, env);
  expect(launches.flatMap(({ traced }) => traced)).toHaveLength(11 * 400);
  expectNoWrongLine(launches);
  // One queue keeps its packets in turn, and the first eight launches end before the update.
  if (queues === 1) launches.slice(0, 8).forEach(expectLines);
});

test("Python's lines capture and launch a module's kernels", async () => {
  const script = join(projectRoot, 'tests/apps/graph_stacks.py');
  const command = [python(), script, defaultRuntime.hipLibrary, await buildModule(defaultRuntime)];
  const run = await trace(['--call-stacks', '--kernel-trace', '-f', 'capture'], command);
  expect(run.exitCode, run.stderr).toBe(0);
  const capture = openCapture(run.file('.capture'));
  onTestFinished(() => capture.close());
  const lines = workOf(run).kernels.map(({ stack }) =>
    (capture.processes[0].stacks?.at(stack) ?? [])
      .filter(({ kind }) => kind === 'python' || kind === 'graph')
      .map(({ line }) => line),
  );
  const [first, second, launch] = run.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines).toEqual([first, second].map((captured) => [...launch, 0, ...captured]));
});
