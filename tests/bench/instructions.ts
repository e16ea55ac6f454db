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

/** The last two leave many queues behind, which slow the virtual GPU. */
export const BACKLOGS = ['copies', 'kernels', 'threads', 'allocations', 'ranges', 'queues', 'streams'];

/** Rounds are slow under callgrind, and the launches must end with a wait. */
const stepsOf = (name: string): number => (name.startsWith('round') ? 20 : 250);
/**
 * HIP looks at its signals more or less often as the virtual GPU keeps up, so the least of a few batches counts.
 * In most batches of events it also retires earlier events, so it takes more of them to find one without that.
 */
const batchesOf = (name: string): number => (name === 'event' ? 16 : 3);
const CALLGRIND = [
  ...['valgrind', '-q', '--tool=callgrind', '--fair-sched=yes', '--instr-atstart=no'],
  ...['--compress-strings=no', '--dump-line=no'],
];

/** The counts are for a host whose clock is the time-stamp counter, so the collector is told that this one's is. */
const ON_THE_COUNTER = [
  ...['unshare', '--map-root-user', '--mount', 'sh', '-ec'],
  'echo tsc >clock; mount --bind clock /sys/devices/system/clocksource/clocksource0/current_clocksource; exec "$@"',
  'sh',
];

/** By case, with arguments recorded. Functions whose names match `leftOut` do not count. */
export function countInstructions(
  cases: readonly string[],
  cli?: string,
  leftOut?: RegExp,
): Promise<Record<string, number>> {
  return countSteps(
    { command: [stepsProgram, '0'], flags: ['-r', '--fail-on-incomplete'], cli, leftOut },
    cases,
  );
}

interface Steps {
  /** It takes a CASE*COUNT for each batch, and has callgrind dump each. */
  readonly command: readonly string[];
  readonly flags: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cli?: string;
  readonly leftOut?: RegExp;
}

export function countSteps(
  { command, flags, env, cli, leftOut }: Steps,
  cases: readonly string[],
): Promise<Record<string, number>> {
  return inScratchFolder(async (folder) => {
    const dumps = join(folder, 'dump');
    const [file, ...words] = [...ON_THE_COUNTER, ...underOurs([...flags, '-f', 'capture'], folder, cli)];
    const batches = cases.flatMap((name): string[] => Array(batchesOf(name)).fill(name));
    const counted = batches.map((name) => `${name}*${stepsOf(name)}`);
    await execa(file, [...words, ...CALLGRIND, `--callgrind-out-file=${dumps}`, ...command, ...counted], {
      cwd: folder,
      env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '0', ...env },
    });
    const counts = batches.map((_, i) => ofTracer(`${dumps}.${i + 1}`, leftOut));
    return Object.fromEntries(
      cases.map((name) => [name, Math.min(...counts.filter((_, i) => batches[i] === name)) / stepsOf(name)]),
    );
  });
}

/** A line of costs belongs to the last `ob=`. After `calls=` it is the callee's, which has lines of its own. */
function ofTracer(dump: string, leftOut?: RegExp): number {
  let isTracer = false;
  let isLeftOut = false;
  let sum = 0;
  for (const line of readFileSync(dump, 'utf8')
    .replace(/^calls=.*\n.*\n/gm, '')
    .split('\n')) {
    if (line.startsWith('ob=')) isTracer = line.endsWith('/librocprof-ts-tracer.so');
    else if (line.startsWith('fn=')) isLeftOut = leftOut?.test(line) ?? false;
    else if (isTracer && !isLeftOut) sum += Number(/^[-+*\d]\S* (\d+)/.exec(line)?.[1] ?? 0);
  }
  return sum;
}
