// rocprofv3's ROCPROF_* variables, each of which stands for a flag and is named in that flag's row.
import type { Command, Option } from 'commander';
import {
  blamingFlags,
  choiceOf,
  FlagOption,
  givenValue,
  isAlsoSwitch,
  isSwitch,
  optionNamed,
  parseSwitch,
  parseWholeNumber,
  refuseConflicts,
  setFlag,
  switchValue,
  type Variable,
} from './flags';
import { refuseForeignFlags } from './foreign-flags';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The options that have a variable, each with it. */
export function variablesOf({ options }: Command): [Option, Variable][] {
  return options.flatMap((option) =>
    option instanceof FlagOption && option.variable ? [[option, option.variable] as [Option, Variable]] : [],
  );
}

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
  for (const [option, variable] of variablesOf(command)) {
    const name = `ROCPROF_${variable.name}`;
    const text = environment[name];
    if (text) blamingFlags(`${name}=${text}`, () => apply(command, option, variable, text, defaultFormats));
  }
}

function apply(
  command: Command,
  option: Option,
  { separator, inverted = false }: Variable,
  text: string,
  defaultFormats: readonly string[],
): void {
  const flag = option.long;
  const key = option.attributeName();
  const isGiven = givenValue(command, option) !== undefined;
  const values = separator ? text.split(separator).filter(Boolean) : [choiceOf(option, text)];
  if (isSwitch(option) || (isAlsoSwitch(option) && switchValue(text) !== undefined)) {
    // A switch is on if either its flag or its variable says yes.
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
