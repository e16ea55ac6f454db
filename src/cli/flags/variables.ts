// rocprofv3's ROCPROF_* variables, each of which stands for a flag.
import type { Command } from 'commander';
import {
  blamingFlags,
  choiceOf,
  givenValue,
  isAlsoSwitch,
  isSwitch,
  optionNamed,
  parseSwitch,
  parseWholeNumber,
  refuseConflicts,
  setFlag,
  switchValue,
} from './flags';
import { refuseForeignFlags } from './foreign-flags';
import { TRACING_FLAGS } from './tracing-flags';

export type Environment = Readonly<Record<string, string | undefined>>;

interface Variable {
  readonly flag: string;
  /** Between the values of a list. */
  readonly separator?: string | RegExp;
  /** The switch is on when the variable is off. */
  readonly inverted?: boolean;
}

/** By the name after `ROCPROF_`. */
export const VARIABLES: Readonly<Record<string, Variable>> = {
  ...Object.fromEntries(
    TRACING_FLAGS.flatMap(({ name, variable }) =>
      variable ? [[variable, { flag: `--${name}-trace` }]] : [],
    ),
  ),
  OUTPUT_FILE_NAME: { flag: '--output-file' },
  OUTPUT_PATH: { flag: '--output-directory' },
  OUTPUT_FORMAT: { flag: '--output-format', separator: /[\s,;:]+/ },
  OUTPUT_CONFIG_FILE: { flag: '--output-config' },
  TMPDIR: { flag: '--tmp-dir' },
  LOG_LEVEL: { flag: '--log-level' },
  STATS: { flag: '--stats' },
  STATS_SUMMARY: { flag: '--summary' },
  STATS_SUMMARY_PER_DOMAIN: { flag: '--summary-per-domain' },
  STATS_SUMMARY_GROUPS: { flag: '--summary-groups', separator: '##@@##' },
  STATS_SUMMARY_OUTPUT: { flag: '--summary-output-file' },
  STATS_SUMMARY_UNITS: { flag: '--summary-units' },
  DEMANGLE_KERNELS: { flag: '--mangled-kernels', inverted: true },
  TRUNCATE_KERNELS: { flag: '--truncate-kernels' },
  KERNEL_RENAME: { flag: '--kernel-rename' },
  COLLECTION_PERIOD: { flag: '--collection-period', separator: ';' },
  SELECTED_REGIONS: { flag: '--selected-regions' },
  GROUP_BY_QUEUE: { flag: '--group-by-queue' },
  AGENT_INDEX: { flag: '--agent-index' },
  PERFETTO_BACKEND: { flag: '--perfetto-backend' },
  PERFETTO_BUFFER_SIZE_KB: { flag: '--perfetto-buffer-size' },
  PERFETTO_BUFFER_FILL_POLICY: { flag: '--perfetto-buffer-fill-policy' },
  PERFETTO_SHMEM_SIZE_HINT_KB: { flag: '--perfetto-shmem-size-hint' },
  MINIMUM_OUTPUT_BYTES: { flag: '--minimum-output-data' },
  SIGNAL_HANDLERS: { flag: '--disable-signal-handlers', inverted: true },
  PRELOAD: { flag: '--preload', separator: ':' },
  MPI_RANKS: { flag: '--profile-mpi-ranks' },
};

/** Undefined if the variable is unset or empty. */
export function switchVariable(environment: Environment, name: string): boolean | undefined {
  const text = environment[name];
  return text ? blamingFlags(`${name}=${text}`, () => parseSwitch(text)) : undefined;
}

export function wantsPeriodLog(environment: Environment): boolean {
  return switchVariable(environment, 'ROCPROF_COLLECTION_PERIOD_TESTING') ?? false;
}

/** Adds to the parsed flags what the variables say. `defaultFormats` stand in for a missing `-f`. */
export function applyVariables(
  command: Command,
  environment: Environment,
  defaultFormats: readonly string[],
): void {
  // A bad value must show before the run, not after it.
  wantsPeriodLog(environment);
  for (const [name, variable] of Object.entries(VARIABLES)) {
    const text = environment[`ROCPROF_${name}`];
    if (text) blamingFlags(`ROCPROF_${name}=${text}`, () => apply(command, variable, text, defaultFormats));
  }
}

function apply(
  command: Command,
  { flag, separator, inverted = false }: Variable,
  text: string,
  defaultFormats: readonly string[],
): void {
  const option = optionNamed(command, flag);
  const key = option.attributeName();
  const isGiven = givenValue(command, option) !== undefined;
  const values = separator ? text.split(separator).filter(Boolean) : [choiceOf(option, text)];
  if (isSwitch(option) || (isAlsoSwitch(option) && switchValue(text) !== undefined)) {
    // Whichever of the two says yes wins.
    const on = parseSwitch(text) !== inverted;
    if (!isGiven || (on && !command.getOptionValue(key))) command.setOptionValueWithSource(key, on, 'env');
  } else if (flag === '--output-format') {
    setFlag(command, option, isGiven ? values : [...values, ...defaultFormats]);
  } else if (isGiven) {
    return;
  } else if (flag === '--minimum-output-data') {
    command.setOptionValue(key, parseWholeNumber(text) / 1024);
  } else {
    setFlag(command, option, values);
    refuseForeignFlags(command);
    refuseConflicts(command);
    if (flag === '--collection-period') setFlag(command, optionNamed(command, `${flag}-unit`), ['nsec']);
  }
}
