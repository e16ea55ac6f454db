// What --mpi-trace adds to a call, beside what tracing adds to one of HIP's.
import { join } from 'node:path';
import { execa } from 'execa';
import { openCapture } from '../../../src/capture/open.js';
import { countInstructions } from '../instructions.js';
import { type Loop, plainLoop, timeLoop } from '../loop.js';
import { expectRecords, type Group, interleave, medianTimes, type Times } from '../measure.js';
import { countMpiInstructions, MPI_STEPS, mpiProgram, ONLY_RANK } from '../mpi-steps.js';
import type { Row } from '../report.js';
import { timeOurs, underOurs } from '../tracers/ours.js';

const HIP_CALL = '`hipMemcpy2DAsync`, 8 arguments kept';
const target = { atMost: 1 };

function countRows(folder: string): number {
  const trace = openCapture(join(folder, 'run_results.capture'));
  trace.close();
  return trace.processes[0].counts.get('MPI_API') ?? 0;
}

export const mpi: Group = async (scale) => {
  const { copy } = await countInstructions(['copy']);
  const [named, unnamed] = [await countMpiInstructions(true), await countMpiInstructions(false)];
  const hipLoop: Loop = { workload: 'copy', threads: 1, calls: scale.million, keepArguments: true };
  const rows: Row[] = [];
  for (const [name, { title, calls, rows: rowsOfStep }] of Object.entries(MPI_STEPS)) {
    const steps = Math.round(scale.million / calls);
    const time = async (...tracer: string[]): Promise<Times> => {
      const [file, ...words] = [...tracer, mpiProgram, `${name}*${steps}`];
      const { cpu, wall } = JSON.parse((await execa(file, words, { env: ONLY_RANK })).stdout);
      return { cpu: cpu / calls, wall: wall / calls };
    };
    const samples = await interleave(scale, {
      untraced: () => time(),
      ours: async (folder) => {
        const times = await time(...underOurs(['--mpi-trace', '-f', 'capture'], folder));
        // One step warms up, and two rows are for the start and the end.
        expectRecords('rocprof-ts', countRows(folder), (steps + 1) * rowsOfStep + 2);
        return times;
      },
      hipUntraced: () => timeLoop([plainLoop], hipLoop),
      hip: (folder) => timeOurs(hipLoop, folder),
    });
    const measure = `${title}, for each call`;
    const counted = { unit: 'instructions', beside: HIP_CALL, other: copy, target };
    rows.push(
      { ...counted, measure, ours: named[name] },
      {
        ...counted,
        measure: `${title}, without \`--mpi-trace\``,
        ours: unnamed[name],
        target: { atMost: 0 },
      },
      {
        ...{ measure, unit: 'ns', ours: medianTimes(samples.ours, samples.untraced) },
        ...{ beside: HIP_CALL, other: medianTimes(samples.hip, samples.hipUntraced), target },
      },
    );
  }
  return rows;
};
