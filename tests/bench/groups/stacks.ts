// What --call-stacks adds under 40 native and 40 Python frames: to a launch, to a bare call and to the capture.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { openCapture } from '../../../src/capture/open.js';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp } from '../../support/apps.js';
import { gpuEnvironment } from '../../support/machine.js';
import { python } from '../../support/programs/python.js';
import { expectRecords, type Group, interleave, median, medianTimes, type Times } from '../measure.js';
import { underOurs } from '../tracers/ours.js';

type Step = 'launch' | 'free' | 'libunwind';
type Sample = Times & { bytes: number };

const FRAMES = 40;
const SCRIPT = join(projectRoot, 'tests/bench/programs/deep_stacks.py');

/** The calls that have all their frames. */
function countDeepCalls(path: string, call: string): number {
  const trace = openCapture(path);
  const [traced] = trace.processes;
  const isDeep = Array.from({ length: (traced.stacks?.length ?? 0) + 1 }, (_, id) => {
    const frames = traced.stacks?.at(id) ?? [];
    return ['native', 'python'].every(
      (kind) => frames.filter((frame) => frame.kind === kind).length >= FRAMES,
    );
  });
  let found = 0;
  for (const { length, name, stack } of traced.read('calls')) {
    for (let row = 0; row < length; row++) {
      if (isDeep[stack[row]] && traced.names.at(name[row]) === call) found++;
    }
  }
  trace.close();
  return found;
}

export const stacks: Group = async (scale) => {
  const library = await buildApp('../bench/programs/deep_stacks', { shared: true, linkFlags: ['-lunwind'] });
  const count = scale.million / 5;
  const run = (step: Step, takesStacks: boolean) => async (folder: string) => {
    const [file, ...words] = underOurs(
      ['-r', '-f', 'capture', ...(takesStacks ? ['--call-stacks'] : [])],
      folder,
    );
    const { stdout } = await execa(file, [...words, python(), SCRIPT, library, step, `${count}`], {
      env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '0' },
    });
    const capture = join(folder, 'run_results.capture');
    const call = step === 'launch' ? 'hipLaunchKernel' : 'hipFree';
    expectRecords('rocprof-ts', countDeepCalls(capture, call), takesStacks ? count : 0);
    return { ...JSON.parse(stdout), bytes: statSync(capture).size } as Sample;
  };
  const samples = await interleave(scale, {
    launch: run('launch', false),
    launchWithStack: run('launch', true),
    free: run('free', false),
    freeWithStack: run('free', true),
    libunwind: run('libunwind', false),
  });
  const toLaunch = medianTimes(samples.launchWithStack, samples.launch);
  const bytes = median(
    samples.launchWithStack.map((sample, round) => sample.bytes - samples.launch[round].bytes),
  );
  const [limit, target] = ['the limit', { atMost: 1 }];
  return [
    {
      measure: 'A stack adds to a launch',
      unit: 'ns',
      ours: toLaunch,
      beside: limit,
      other: { cpu: 1000, wall: 1000 },
      target,
    },
    {
      measure: 'A stack adds to `hipFree(nullptr)`',
      unit: 'ns',
      ours: medianTimes(samples.freeWithStack, samples.free),
      beside: 'libunwind, for the native addresses alone',
      other: medianTimes(samples.libunwind, samples.free),
    },
    {
      measure: 'Stacks add to the capture of 100 launches',
      unit: 'bytes',
      ours: (100 * bytes) / count,
      beside: limit,
      other: 400,
      target,
    },
  ];
};
