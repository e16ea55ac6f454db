export interface Rank {
  readonly rank: number;
  /** 1 if the launcher does not tell. */
  readonly size: number;
}

/**
 * Each launcher's variable for the rank, then those for the world size. Slurm comes last, because the
 * ranks that `mpirun` or `torchrun` start inside a job inherit its variables.
 */
const LAUNCHERS: readonly (readonly string[])[] = [
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE'],
  ['PMI_RANK', 'PMI_SIZE'],
  ['RANK', 'WORLD_SIZE'],
  ['MV2_COMM_WORLD_RANK', 'MV2_COMM_WORLD_SIZE'],
  ['MPI_RANKID', 'MPI_NRANKS'],
  ['MPI_LOCALRANKID', 'MPI_LOCALNRANKS'],
  ['MPI_RANK', 'MPI_SIZE'],
  ['SLURM_PROCID', 'SLURM_STEP_NUM_TASKS', 'SLURM_NTASKS'],
];

/** These hold the names of the variables that the user chose for the rank and the size. */
export const CHOSEN_VARIABLE = {
  rank: 'ROCPROF_TS_RANK_VARIABLE',
  size: 'ROCPROF_TS_SIZE_VARIABLE',
} as const;

/** Every variable that `rankOf` reads, but for the chosen ones. */
export const RANK_VARIABLES: readonly string[] = [
  ...LAUNCHERS.flat(),
  'ENVIRONMENT',
  'SLURM_STEP_ID',
  ...Object.values(CHOSEN_VARIABLE),
];

type Environment = Readonly<Record<string, string | undefined>>;

/** A process's place in a parallel job. */
export function rankOf(environment: Environment): Rank | undefined {
  const chosen = (holder: string): number | undefined => wholeNumber(environment[environment[holder] ?? '']);
  const rank = chosen(CHOSEN_VARIABLE.rank);
  const place = rank === undefined ? launcherRank(environment) : { rank, size: 1 };
  return place && { rank: place.rank, size: chosen(CHOSEN_VARIABLE.size) || place.size };
}

/** Rank and size always come from the same launcher. */
function launcherRank(environment: Environment): Rank | undefined {
  for (const variables of LAUNCHERS) {
    if (variables[0] === 'SLURM_PROCID' && isBatchScript(environment)) continue;
    const [rank, ...sizes] = variables.map((name) => wholeNumber(environment[name]));
    if (rank !== undefined) return { rank, size: sizes.find(Boolean) ?? 1 };
  }
  return undefined;
}

/** sbatch gives its script the variables of rank 0, though only srun starts ranks. */
function isBatchScript({ ENVIRONMENT, SLURM_STEP_ID }: Environment): boolean {
  return ENVIRONMENT === 'BATCH' && SLURM_STEP_ID === undefined;
}

/** Whether `variable` holds a rank, as opposed to a size or anything else. */
export function holdsRank(variable: string): boolean {
  return RANK_HOLDERS.includes(variable);
}

export function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

const RANK_HOLDERS: readonly string[] = LAUNCHERS.map(([rank]) => rank);

/** The variables that hold a rank, in the order in which they count. */
export function rankHolders(environment: Environment): readonly string[] {
  const chosen = environment[CHOSEN_VARIABLE.rank];
  return chosen ? [chosen, ...RANK_HOLDERS] : RANK_HOLDERS;
}

/** `--profile-mpi-ranks`: the first and last rank of each part. None means all. */
export type RankRanges = readonly (readonly [first: number, last: number])[];

/** A process without a rank is always traced. */
export function isChosenRank(rank: number | undefined, ranges: RankRanges): boolean {
  return (
    rank === undefined || ranges.length === 0 || ranges.some(([first, last]) => rank >= first && rank <= last)
  );
}

/** How many ranks of a launcher's job are traced. */
export function tracedRanks(environment: Environment, ranges: RankRanges): number {
  const chosen = ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  return Math.min(rankOf(environment)?.size ?? 1, chosen || Infinity);
}

/** What tells one job from the next, under the launchers that have such a thing. */
export const JOB_VARIABLES = [
  'SLURM_JOB_ID',
  'SLURM_STEP_ID',
  'PMIX_NAMESPACE',
  'OMPI_MCA_ess_base_jobid',
  'TORCHELASTIC_RUN_ID',
];

/** The same for all ranks of a job. */
export function jobOf(environment: Environment): string {
  return JOB_VARIABLES.map((name) => environment[name]).join();
}

/** Whether no other job has the same `jobOf`. A step of Slurm names only the ranks that Slurm itself started. */
export function isNamedJob(environment: Environment): boolean {
  const { PMIX_NAMESPACE, OMPI_MCA_ess_base_jobid, SLURM_STEP_ID, SLURM_STEP_NUM_TASKS } = environment;
  const isStep = SLURM_STEP_ID && wholeNumber(SLURM_STEP_NUM_TASKS) === rankOf(environment)?.size;
  return Boolean(PMIX_NAMESPACE || OMPI_MCA_ess_base_jobid || isStep);
}
