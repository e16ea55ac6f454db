// The tracer's own instructions for a step of programs/steps.hip, as callgrind counts them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { buildApp } from '../support/apps.js';
import { gpuEnvironment } from '../support/machine.js';
import { inScratchFolder } from './measure.js';
import { underOurs } from './tracers/ours.js';

export const stepsProgram = await buildApp('../bench/programs/steps', {
  link: ['hip', 'roctx'],
  linkFlags: ['-rdynamic'],
});

export const BACKLOGS = ['copies', 'kernels', 'queues', 'streams', 'threads', 'allocations', 'ranges'];

const STEPS = 250;
const CALLGRIND = [
  ...['valgrind', '-q', '--tool=callgrind', '--fair-sched=yes', '--instr-atstart=no'],
  ...['--compress-strings=no', '--dump-line=no'],
];

/** By case, with arguments recorded. */
export function countInstructions(cases: readonly string[], cli?: string): Promise<Record<string, number>> {
  return inScratchFolder(async (folder) => {
    const dumps = join(folder, 'dump');
    const [file, ...words] = underOurs(['-r', '-f', 'capture', '--fail-on-incomplete'], folder, cli);
    await execa(
      file,
      [...words, ...CALLGRIND, `--callgrind-out-file=${dumps}`, stepsProgram, `${STEPS}`, ...cases],
      { env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '0' } },
    );
    return Object.fromEntries(cases.map((name, i) => [name, ofTracer(`${dumps}.${i + 1}`) / STEPS]));
  });
}

/** A line of costs belongs to the last `ob=`. After `calls=` it is the callee's, which has lines of its own. */
function ofTracer(dump: string): number {
  let isTracer = false;
  let sum = 0;
  for (const line of readFileSync(dump, 'utf8')
    .replace(/^calls=.*\n.*\n/gm, '')
    .split('\n')) {
    if (line.startsWith('ob=')) isTracer = line.endsWith('/librocprof-ts-tracer.so');
    else if (isTracer) sum += Number(/^[-+*\d]\S* (\d+)/.exec(line)?.[1] ?? 0);
  }
  return sum;
}
