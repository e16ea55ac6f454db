// Finds a process's rank in the variables that its launcher sets.
import type { RankRanges } from './rank-ranges';

export interface Rank {
  readonly rank: number;
  /** 1 if the launcher does not tell. */
  readonly size: number;
  /** The launcher starts whole jobs, but has no variable for their size. */
  readonly isSizeUnknown?: true;
}

/** How a launcher tells a process its place. A condition is the beginning of an entry of the environment. */
interface Launcher {
  readonly rank: string;
  /** The variables that may hold the job's size. The first that is set counts. */
  readonly sizes: readonly string[];
  readonly given?: readonly string[];
  readonly unless?: readonly string[];
}

const TORCHRUN = 'TORCHELASTIC_RUN_ID=';
export const SLURMS_PMIX = 'PMIX_NAMESPACE=slurm.pmix.';
const SLURM = { rank: 'SLURM_PROCID', sizes: ['SLURM_STEP_NUM_TASKS', 'SLURM_NTASKS'] };
/** The shell of salloc, under Slurm's `use_interactive_step`. */
const INTERACTIVE_STEP = 'SLURM_STEP_ID=4294967290';

/** Ranks inherit the variables of the launchers around their own, so those that run inside others come first. */
const LAUNCHERS: readonly Launcher[] = [
  { rank: 'RANK', sizes: ['WORLD_SIZE'], given: [TORCHRUN] },
  { rank: 'OMPI_COMM_WORLD_RANK', sizes: ['OMPI_COMM_WORLD_SIZE'] },
  { rank: 'PMI_RANK', sizes: ['PMI_SIZE'] },
  { rank: 'RANK', sizes: ['WORLD_SIZE'] },
  { rank: 'MV2_COMM_WORLD_RANK', sizes: ['MV2_COMM_WORLD_SIZE'] },
  { rank: 'MPI_RANKID', sizes: ['MPI_NRANKS'] },
  { rank: 'MPI_LOCALRANKID', sizes: ['MPI_LOCALNRANKS'] },
  { rank: 'MPI_RANK', sizes: ['MPI_SIZE'] },
  { rank: 'FLUX_TASK_RANK', sizes: ['FLUX_JOB_SIZE'] },
  // Slurm's plugins set these two as well, and Slurm also tells the size.
  { rank: 'PALS_RANKID', sizes: [], unless: ['SLURM_MPI_TYPE=cray_shasta'] },
  // An Open MPI program that was started alone makes itself rank 0 of PMIx.
  { rank: 'PMIX_RANK', sizes: [], unless: [SLURMS_PMIX, 'OMPI_MCA_ess=singleton'] },
  // sbatch and salloc give their shell the variables of rank 0, though only srun starts ranks.
  { ...SLURM, given: ['SLURM_STEP_ID='], unless: [INTERACTIVE_STEP] },
  { ...SLURM, unless: ['SLURM_STEP_ID=', 'ENVIRONMENT=BATCH'] },
];

/** Our own variables, whose values name the variables that the user chose for the rank and the size. */
export const CHOSEN_VARIABLE = {
  rank: 'ROCPROF_TS_RANK_VARIABLE',
  size: 'ROCPROF_TS_SIZE_VARIABLE',
} as const;

/** Marks a process such as torchrun, which has a task's rank but only starts the real ranks. */
export const STARTS_RANKS = 'ROCPROF_TS_STARTS_RANKS';

/** Every variable that `rankOf` reads, but for the chosen ones. */
export const RANK_VARIABLES: readonly string[] = [
  ...new Set(
    LAUNCHERS.flatMap(({ rank, sizes, given = [], unless = [] }) => [
      rank,
      ...sizes,
      ...[...given, ...unless].map(variableOf),
    ]),
  ),
  ...Object.values(CHOSEN_VARIABLE),
  STARTS_RANKS,
];

export type Environment = Readonly<Record<string, string | undefined>>;

/** A process's place in a parallel job. */
export function rankOf(environment: Environment): Rank | undefined {
  if (environment[STARTS_RANKS]) return undefined;
  const chosen = (holder: string): number | undefined => wholeNumber(environment[environment[holder] ?? '']);
  const [rank, size] = [chosen(CHOSEN_VARIABLE.rank), chosen(CHOSEN_VARIABLE.size)];
  const place = rank === undefined ? launcherRank(environment) : { rank, size: 1 };
  return place && size ? { rank: place.rank, size } : place;
}

/** Rank and size always come from the same launcher. */
function launcherRank(environment: Environment): Rank | undefined {
  const isMet = (condition: string): boolean => meets(environment, condition);
  for (const { rank: holder, sizes, given, unless } of LAUNCHERS) {
    const rank = wholeNumber(environment[holder]);
    if (rank === undefined || given?.every(isMet) === false || unless?.some(isMet)) continue;
    if (sizes.length === 0) return { rank, size: 1, isSizeUnknown: true };
    return { rank, size: sizes.map((name) => wholeNumber(environment[name])).find(Boolean) ?? 1 };
  }
  return undefined;
}

function variableOf(condition: string): string {
  return condition.slice(0, condition.indexOf('='));
}

export function meets(environment: Environment, condition: string): boolean {
  const name = variableOf(condition);
  return environment[name]?.startsWith(condition.slice(name.length + 1)) ?? false;
}

/** Whether a job may have other ranks beside this one. */
export function hasPeers(place: Rank | undefined): boolean {
  return place !== undefined && (place.size > 1 || place.isSizeUnknown === true);
}

/** Whether `variable` holds a rank, as opposed to a size or anything else. */
export function holdsRank(variable: string): boolean {
  return LAUNCHERS.some(({ rank }) => rank === variable);
}

export function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

/** The rules by which the tracer finds the same rank as `rankOf`. `Control::ranks` describes their form. */
export function rankRules(environment: Environment): readonly string[] {
  const chosen = environment[CHOSEN_VARIABLE.rank];
  const rules = LAUNCHERS.flatMap(({ rank, given = [], unless = [] }) => [
    ...given.map((condition) => `+${condition}`),
    ...unless.map((condition) => `-${condition}`),
    rank,
  ]);
  return chosen ? [chosen, ...rules] : rules;
}

/** How many ranks of a launcher's job are traced. */
export function tracedRanks(environment: Environment, ranges: RankRanges): number {
  const chosen = ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  return Math.min(rankOf(environment)?.size ?? 1, chosen || Infinity);
}

/** torchrun is started once on each host, and tells its workers which ranks run there. */
export function localRanks(environment: Environment): { first: number; count: number } | undefined {
  const [rank, count] = [rankOf(environment)?.rank, wholeNumber(environment.LOCAL_WORLD_SIZE)];
  const localRank = wholeNumber(environment.LOCAL_RANK);
  if (rank === undefined || !count || localRank === undefined || localRank > rank) return undefined;
  return { first: rank - localRank, count };
}
