// Makes a job of any size. The ranks of one host are really traced, and the other hosts get copies of their captures.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { execa } from 'execa';
import { addon } from '../../../src/base/addon/addon';
import { decodeLaunch, encodeLaunch, type LaunchBlock } from '../../../src/capture/metadata';
import { openCapture } from '../../../src/capture/open';
import { argumentLayout } from '../../../src/model/arguments';
import type { Identity } from '../../../src/model/trace';
import type { Place } from '../../../src/store/blocks';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp } from '../apps.js';
import { packed, unpack } from '../damage/packed.js';
import { gpuEnvironment } from '../machine.js';
import { MPI_ENV, mpiFlags, mpirun } from '../programs/mpirun.js';

export const GPUS_OF_A_HOST = 8;
/** Of tests/bench/programs/rank.hip, under the flags below. */
const RECORDS_IN_A_STEP = 55;

/** Traces one rank on each GPU of a host, each with about so many records, and gives their captures. */
export async function traceHost(folder: string, records: number, flags: string[] = []): Promise<string[]> {
  const app = await buildApp('../bench/programs/rank', {
    link: ['hip', 'roctx'],
    flags: await mpiFlags('openmpi'),
  });
  const steps = `${Math.ceil(records / RECORDS_IN_A_STEP)}`;
  const env = { ...gpuEnvironment(), ...MPI_ENV, VGPU_COUNT: `${GPUS_OF_A_HOST}` };
  const traced = [
    '--hip-runtime-trace',
    '--marker-trace',
    '--kernel-trace',
    '--memory-copy-trace',
    '--mpi-trace',
  ];
  const tracer = [
    join(projectRoot, 'bin/rocprof-ts'),
    ...traced,
    ...flags,
    '-f',
    'capture',
    '-d',
    folder,
    '-o',
    'job',
  ];
  await execa({ env })`${mpirun('openmpi', GPUS_OF_A_HOST)} ${tracer} -- ${app} ${steps}`;
  return Array.from({ length: GPUS_OF_A_HOST }, (_, rank) => join(folder, `job_rank${rank}_results.capture`));
}

/** Fills `folder` with a capture for each rank. `host` has the captures of one host's ranks, and `ranks` is a multiple of their number. */
export function copyAsJob(
  host: readonly string[],
  folder: string,
  ranks: number,
  ranksOfAHost: number = host.length,
): void {
  mkdirSync(folder, { recursive: true });
  const samples = host.map(sampleOf);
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
    const ring = { comm_size: ranks, rank, peer: (rank + 1) % ranks, source: (rank + ranks - 1) % ranks };
    const copy = copyAs(samples[rank % host.length], `rank${rank}`, identity, ring);
    writeFileSync(join(folder, `rank${rank}_results.capture`), copy);
  }
}

/** The parameters of MPI's calls that depend on a rank's place in the job. */
const RING = ['comm_size', 'rank', 'peer', 'source'] as const;
type Ring = Record<(typeof RING)[number], number>;

interface Sample {
  readonly path: string;
  /** By block of calls, where its arguments have those parameters. */
  readonly fields: readonly (readonly [name: keyof Ring, at: number])[][];
}

function sampleOf(path: string): Sample {
  const { processes, close } = openCapture(path);
  const [{ operations, read }] = processes;
  const fields = Array.from(read('calls'), ({ length, operation, argumentsAt }) =>
    Array.from({ length }, (_, row) => row).flatMap((row) => {
      const called = operations[operation[row]];
      if (called.domain !== 'MPI_API') return [];
      const { offsets } = argumentLayout(called);
      return called.parameters.flatMap(({ name }, at) =>
        RING.filter((it) => it === name).map((it) => [it, argumentsAt[row] + offsets[at]] as const),
      );
    }),
  );
  close();
  return { path, fields };
}

/** Only the blocks that say who ran, and with whom, are written anew. */
function copyAs(
  { path, fields }: Sample,
  runId: string,
  identity: (old: Identity) => Identity,
  ring: Ring,
): Buffer {
  const { file, start, index, plain } = unpack(path);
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
  for (const [block, { arguments: place }] of index.processes[0].tables.calls.entries()) {
    if (!place) continue;
    const bytes = plain(place);
    for (const [name, at] of fields[block]) bytes.writeInt32LE(ring[name], at);
    replace(place, bytes);
  }
  return packed(file, index, Buffer.concat(blocks));
}
