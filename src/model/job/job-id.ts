// Tells one job from another, by the variables of its launcher.
import { type Environment, hasPeers, meets, rankOf, SLURMS_PMIX, wholeNumber } from './rank';

/** What tells one job from the next, under the launchers that have such a thing. */
export const JOB_VARIABLES = [
  'SLURM_JOB_ID',
  'SLURM_STEP_ID',
  'PMIX_NAMESPACE',
  'OMPI_MCA_ess_base_jobid',
  'TORCHELASTIC_RUN_ID',
  'FLUX_JOB_ID',
  'PALS_APID',
];

/** Stored ids always have this many fields, even empty ones. Later fields appear only when they are set. */
const FIRST_JOB_FIELDS = 5;

/** An id that is the same for all ranks of a job. */
export function jobOf(environment: Environment): string {
  const shared = spansSteps(environment) ? { ...environment, SLURM_STEP_ID: undefined } : environment;
  const fields = JOB_VARIABLES.map((name) => shared[name]);
  return fields.filter((field, index) => field || index < FIRST_JOB_FIELDS).join();
}

/**
 * Whether the job's ranks may be in different steps of Slurm, or in none. Open MPI starts those of its own host
 * itself, and the others through srun. A script may start one torchrun on each host, with an srun for each.
 */
function spansSteps(environment: Environment): boolean {
  const { PMIX_NAMESPACE, OMPI_MCA_ess_base_jobid, SLURM_STEP_NUM_TASKS } = environment;
  if (OMPI_MCA_ess_base_jobid || (PMIX_NAMESPACE && !meets(environment, SLURMS_PMIX))) return true;
  return SLURM_STEP_NUM_TASKS === '1' && hasPeers(rankOf(environment));
}

/** Whether no other job has the same `jobOf`. Slurm's step and Flux's job name only the ranks that they started. */
export function isNamedJob(environment: Environment): boolean {
  const { PMIX_NAMESPACE, OMPI_MCA_ess_base_jobid, PALS_APID, SLURM_STEP_ID, FLUX_JOB_ID } = environment;
  const isWhole = (size: string): boolean => wholeNumber(environment[size]) === rankOf(environment)?.size;
  return Boolean(
    PMIX_NAMESPACE ||
      OMPI_MCA_ess_base_jobid ||
      PALS_APID ||
      (SLURM_STEP_ID && isWhole('SLURM_STEP_NUM_TASKS')) ||
      (FLUX_JOB_ID && isWhole('FLUX_JOB_SIZE')),
  );
}
