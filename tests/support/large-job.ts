// Makes a job of any size. The ranks of one host are really traced, and the other hosts get copies of their captures.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { execa } from 'execa';
import { addon } from '../../src/base/addon/addon';
import { decodeLaunch, encodeLaunch, type LaunchBlock } from '../../src/capture/metadata';
import type { Identity } from '../../src/model/trace';
import type { Place } from '../../src/store/blocks';
import { projectRoot } from '../setup/cache.mjs';
import { buildApp } from './apps.js';
import { gpuEnvironment } from './machine.js';
import { packed, unpack } from './packed.js';

export const GPUS_OF_A_HOST = 8;
/** Of tests/bench/programs/rank.hip, under the flags below. */
const RECORDS_IN_A_STEP = 53;

/** Traces one rank on each GPU of a host, each with about so many records, and gives their captures. */
export async function traceHost(folder: string, records: number, flags: string[] = []): Promise<string[]> {
  const app = await buildApp('../bench/programs/rank', { link: ['hip', 'roctx'] });
  const steps = `${Math.ceil(records / RECORDS_IN_A_STEP)}`;
  const env = { ...gpuEnvironment(), VGPU_COUNT: `${GPUS_OF_A_HOST}` };
  const traced = ['--hip-runtime-trace', '--marker-trace', '--kernel-trace', '--memory-copy-trace', ...flags];
  return Promise.all(
    Array.from({ length: GPUS_OF_A_HOST }, async (_, gpu) => {
      const output = ['-f', 'capture', '-d', folder, '-o', `gpu${gpu}`];
      await execa(join(projectRoot, 'bin/rocprof-ts'), [...traced, ...output, '--', app, steps, `${gpu}`], {
        env,
      });
      return join(folder, `gpu${gpu}_results.capture`);
    }),
  );
}

/** Fills `folder` with a capture for each rank. `host` has the captures of one host's ranks. */
export function copyAsJob(
  host: readonly string[],
  folder: string,
  ranks: number,
  ranksOfAHost: number = host.length,
): void {
  mkdirSync(folder, { recursive: true });
  for (let rank = 0; rank < ranks; rank++) {
    const identity = ({ environment, ...rest }: Identity): Identity => ({
      ...rest,
      hostname: `node${Math.floor(rank / ranksOfAHost)}`,
      environment: {
        ...environment,
        OMPI_COMM_WORLD_RANK: `${rank}`,
        OMPI_COMM_WORLD_SIZE: `${ranks}`,
        PMIX_NAMESPACE: 'large-job',
      },
    });
    const copy = copyAs(host[rank % host.length], `rank${rank}`, identity);
    writeFileSync(join(folder, `rank${rank}_results.capture`), copy);
  }
}

/** Only the blocks that say who ran are written anew. */
function copyAs(sample: string, runId: string, identity: (old: Identity) => Identity): Buffer {
  const { file, start, index, plain } = unpack(sample);
  const blocks = [file.subarray(start)];
  function replace(place: Place, content: Buffer): void {
    const stored = deflateRawSync(content, { level: 1 });
    const offset = blocks.reduce((sum, { length }) => sum + length, 0);
    Object.assign(place, {
      offset,
      bytes: stored.length,
      plainBytes: content.length,
      checksum: addon.checksum(stored),
    });
    blocks.push(stored);
  }
  const launch = decodeLaunch(plain(index.launch)) as LaunchBlock;
  const launcher = identity(launch.launcher);
  replace(index.launch, encodeLaunch({ ...launch, runId, launcher, clockId: launcher.hostname }));
  for (const { description } of index.processes)
    replace(description, Buffer.from(JSON.stringify(identity(JSON.parse(plain(description).toString())))));
  return packed(file, index, Buffer.concat(blocks));
}
