// Whole runs, from the command's start to its finished files.
import { join } from 'node:path';
import { execa } from 'execa';
import { buildApp } from '../../support/apps.js';
import { gpuEnvironment } from '../../support/machine.js';
import { medianOf, timeCommand } from '../commands.js';
import { plainLoop } from '../loop.js';
import {
  expectRecords,
  type Group,
  inScratchFolder,
  interleave,
  medianTimes,
  type Scale,
  type Times,
} from '../measure.js';
import { timeFprintf } from '../peers.js';
import type { Row } from '../report.js';
import { countInCsv, underOurs } from '../tracers/ours.js';

const many = (scale: Scale): Scale => ({ ...scale, repeats: scale.isQuick ? 1 : 6 * scale.repeats });
const inMs = ({ cpu, wall }: Times, count = 1): Times => ({
  cpu: (count * cpu) / 1e6,
  wall: (count * wall) / 1e6,
});

function millionCalls(scale: Scale): Promise<Row> {
  const loop = [plainLoop, 'device', '1', `${scale.million}`, '0'];
  const env = gpuEnvironment();
  async function traced(folder: string): Promise<Times> {
    const times = await timeCommand([...underOurs(['--hip-trace'], folder), ...loop], { env });
    expectRecords(
      'rocprof-ts',
      await countInCsv(join(folder, 'run_hip_api_trace.csv'), 'hipGetDevice'),
      scale.million,
    );
    return times;
  }
  return inScratchFolder(async (source) => {
    await traced(source);
    const samples = await interleave(scale, {
      traced,
      untraced: () => timeCommand(loop, { env }),
      fprintf: (folder) => timeFprintf([join(source, 'run_hip_api_trace.csv')], folder),
    });
    return {
      measure: 'A million calls under `--hip-trace`, beyond the untraced run',
      unit: 'ms',
      ours: inMs(medianTimes(samples.traced, samples.untraced)),
      beside: 'C++ `fprintf` of the rows',
      other: inMs(medianTimes(samples.fprintf), scale.million),
      target: { atMost: 1 },
    };
  });
}

/** The stub keeps that variable from our Node, so it must not slow the empty one either. */
async function startUp(scale: Scale): Promise<Row> {
  const options = { env: { NODE_EXTRA_CA_CERTS: undefined } };
  const samples = await interleave(many(scale), {
    ours: (folder) => timeCommand([...underOurs([], folder), '/bin/true'], options),
    node: () => timeCommand([process.execPath, '/dev/null'], options),
  });
  return {
    measure: 'Start-up and shut-down around `/bin/true`',
    unit: 'ms',
    ours: medianOf(samples.ours),
    beside: 'an empty Node',
    other: medianOf(samples.node),
    target: { atMost: 2 },
  };
}

/** That it gets no thread and opens no file is a test: tests/e2e/cli/flags-and-statuses.test.ts. */
async function bystander(scale: Scale): Promise<Row> {
  const command = [await buildApp('../bench/programs/spawn_loop'), `${scale.million / 5000}`, '/bin/true'];
  const time = async ([file, ...words]: string[]): Promise<Times> =>
    JSON.parse((await execa(file, words)).stdout);
  const samples = await interleave(scale, {
    ours: (folder) => time([...underOurs([], folder), ...command]),
    untraced: () => time(command),
  });
  return {
    measure: 'A start of `/bin/true` inside the traced tree',
    unit: 'µs',
    ours: medianOf(samples.ours, 1e3),
    beside: 'untraced',
    other: medianOf(samples.untraced, 1e3),
    target: { atMost: 1.3 },
  };
}

export const whole: Group = async (scale) => [
  await millionCalls(scale),
  await startUp(scale),
  await bystander(scale),
];
