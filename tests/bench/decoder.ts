// programs/decoder.hip: the varied run that saved traces are measured on.
import { join } from 'node:path';
import { buildApp } from '../support/apps.js';
import { gpuEnvironment } from '../support/machine.js';
import type { Expected } from './checks.js';
import { timeCommand } from './commands.js';
import { underOurs } from './tracers/ours.js';

const KERNEL_NAME = 'tile_kernel';
const RECORDS_PER_STEP = 1000;

/** What the program says of itself. The runtime's start adds a few records. */
export interface Counts {
  readonly launches: number;
  readonly records: number;
  readonly seconds: number;
}

export interface DecoderRun extends Counts {
  readonly command: readonly string[];
  readonly capture: string;
}

export const decoder = await buildApp('../bench/programs/decoder', { link: ['hip', 'roctx'] });
export const decoderEnvironment = () => ({ ...gpuEnvironment(), VGPU_KERNEL_NS: '0' });
export const decoderOf = (records: number): string[] => [decoder, `${Math.ceil(records / RECORDS_PER_STEP)}`];

export async function recordDecoder(
  command: readonly string[],
  folder: string,
  cli?: string,
): Promise<DecoderRun> {
  const traced = [...underOurs(['--runtime-trace', '-f', 'capture'], folder, cli), ...command];
  const { stdout } = await timeCommand(traced, { env: decoderEnvironment() });
  return { ...JSON.parse(stdout), command, capture: join(folder, 'run_results.capture') };
}

export const expectedOf = ({ records, launches }: Pick<Counts, 'records' | 'launches'>): Expected => ({
  records,
  sort: 'kernels',
  name: KERNEL_NAME,
  named: launches,
});
