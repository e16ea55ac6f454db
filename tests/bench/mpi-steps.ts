// programs/mpi_steps.cpp, under Open MPI without a launcher.
import { buildApp } from '../support/apps.js';
import { MPI_ENV, mpiFlags } from '../support/programs/mpirun.js';
import { countSteps } from './instructions.js';

export const MPI_STEPS = {
  allreduce: { title: '`MPI_Allreduce`', calls: 1, rows: 1 },
  message: { title: '`MPI_Send` and `MPI_Recv`', calls: 2, rows: 2 },
  requests: { title: '`MPI_Irecv`, `MPI_Isend` and `MPI_Waitall`', calls: 3, rows: 5 },
};

export const mpiProgram = await buildApp('../bench/programs/mpi_steps', { flags: await mpiFlags('openmpi') });

/** It starts no daemon. */
export const ONLY_RANK = { ...MPI_ENV, OMPI_MCA_ess_singleton_isolated: '1', OMPI_MCA_btl: 'self' };

/** By case, the tracer's instructions for one of its calls, with `--mpi-trace` or else with `-s`. */
export async function countMpiInstructions(isNamed: boolean): Promise<Record<string, number>> {
  const flags = isNamed ? ['--mpi-trace', '--fail-on-incomplete'] : ['-s'];
  const steps = { command: [mpiProgram], flags, env: ONLY_RANK };
  const counts = await countSteps(steps, Object.keys(MPI_STEPS));
  return Object.fromEntries(
    Object.entries(MPI_STEPS).map(([name, { calls }]) => [name, counts[name] / calls]),
  );
}
