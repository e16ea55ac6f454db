// `hipEventRecord` on an idle stream, while much else waits.
import { join } from 'node:path';
import { execa } from 'execa';
import { gpuEnvironment } from '../../support/machine.js';
import { firstRelease } from '../first-release.js';
import { BACKLOGS, stepsProgram } from '../instructions.js';
import { expectRecords, type Group, interleave, medianTimes, type Times } from '../measure.js';
import { countInCsv, underOurs } from '../tracers/ours.js';

const CASES = ['event', ...BACKLOGS.map((backlog) => `event:${backlog}`)];

async function timeCases(launcher: string[], steps: number): Promise<Times[]> {
  const [file, ...words] = [...launcher, stepsProgram, `${steps}`, ...CASES];
  const { stdout } = await execa(file, words, { env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '0' } });
  return stdout.split('\n').map((line) => JSON.parse(line));
}

export const backlogs: Group = async (scale) => {
  const steps = scale.million / 200;
  const under = (cli?: string) => async (folder: string) => {
    const times = await timeCases(underOurs(['-r', '-f', 'csv'], folder, cli), steps);
    const found = await countInCsv(join(folder, 'run_hip_api_trace.csv'), '"hipEventRecord"');
    // Each case warms up with as many steps.
    expectRecords('rocprof-ts', found, 2 * steps * CASES.length);
    return times;
  };
  const samples = await interleave(scale, {
    untraced: () => timeCases([], steps),
    ours: under(),
    first: under(firstRelease(scale)),
  });
  const timeOf = (side: keyof typeof samples, index: number) =>
    medianTimes(samples[side].map((it) => it[index]));
  return BACKLOGS.flatMap((backlog, i) => {
    const row = {
      measure: `\`hipEventRecord\` beside many ${backlog}`,
      unit: 'ns',
      ours: timeOf('ours', i + 1),
    };
    return [
      { ...row, beside: 'untraced', other: timeOf('untraced', i + 1), target: { atMost: 1.5 } },
      { ...row, beside: 'with nothing waiting', other: timeOf('ours', 0) },
      { ...row, beside: 'the first release', other: timeOf('first', i + 1) },
    ];
  });
};
