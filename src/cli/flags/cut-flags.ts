// The flags that cut a saved trace.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Cut } from '../../analysis/cut';
import type { StepChoice } from '../../analysis/steps/steps';
import { UsageError } from '../../base/errors';

const UNITS: readonly (readonly [spellings: RegExp, ns: number])[] = [
  [/^(ns|nsecs?|nanoseconds?)$/, 1],
  [/^([uµμ](s|secs?)|microseconds?)$/, 1e3],
  [/^(ms|msecs?|milliseconds?)$/, 1e6],
  [/^(s|secs?|seconds?)$/, 1e9],
  [/^(m|mins?|minutes?)$/, 60e9],
  [/^(h|hrs?|hours?)$/, 3600e9],
];
/** A comma before three digits groups them, as in our own output. Any other is a decimal comma. */
const GROUPED = /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;

function parseTime(text: string): number {
  const [, digits, unit] = /^\+?([\d.,]+(?:e[-+]?\d+)?)\s*(\D*)$/.exec(text.trim().toLowerCase()) ?? [];
  const number = Number(GROUPED.test(digits) ? digits.replaceAll(',', '') : digits?.replace(',', '.'));
  const [, unitNs] = UNITS.find(([spellings]) => spellings.test(unit || (number === 0 ? 's' : ''))) ?? [];
  const ns = Math.round(number * Number(unitNs));
  if (Number.isSafeInteger(ns)) return ns;
  throw new InvalidArgumentError(
    "It takes a time from the run's start with its unit, as in 2s, 1.5ms or 500us.",
  );
}

function parseSteps(text: string): [first: number, last: number] {
  const [, from, dash, to] = /^\s*(\d{0,15})\s*([-–]|\.\.)?\s*(\d{0,15})\s*$/.exec(text) ?? [];
  if (!(from || to) || (to && !dash))
    throw new InvalidArgumentError('It takes one step or a stretch, as in 5, 10-20 or 10-.');
  const first = Number(from || 1);
  const last = dash ? Number(to || Number.POSITIVE_INFINITY) : first;
  if (first === 0) throw new InvalidArgumentError('Steps count from 1.');
  if (last < first) throw new InvalidArgumentError('The earlier step comes first.');
  return [first, last];
}

export function addCutFlags(command: Command): Command {
  return command
    .option(
      '--from <time>',
      "leave out what began before this time from the run's start, as in 2s",
      parseTime,
    )
    .option('--to <time>', 'leave out what began from this time on, as in 2500ms', parseTime)
    .addOption(
      new Option('--steps <first-last>', 'keep only these steps, counted from 1, as in 5, 10-20 or 10-')
        .argParser(parseSteps)
        .conflicts(['from', 'to']),
    )
    .option('--step-range <name>', 'the ranges that mark steps (default: found from the trace)');
}

/** One spelling for each time, so that equal cuts have equal names. */
function timeFlag(flag: string, ns: number): string {
  const power = Math.min(3, Math.floor((String(ns).length - 1) / 3));
  return `${flag} ${ns / 1000 ** power}${['ns', 'us', 'ms', 's'][power]}`;
}

function stepsFlag([first, last]: readonly [number, number]): string {
  return `--steps ${first}${last === first ? '' : `-${Number.isFinite(last) ? last : ''}`}`;
}

export const stepChoiceOf = (command: Command): StepChoice => ({ range: command.opts().stepRange });

/** Undefined if the whole trace is wanted. */
export function cutOf(command: Command): Cut | undefined {
  const flags = command.opts<{ from?: number; to?: number; steps?: [number, number] }>();
  const { from: fromNs = 0, to: toNs = Number.POSITIVE_INFINITY, steps } = flags;
  if (toNs <= fromNs)
    throw new UsageError(`${timeFlag('--to', toNs)} must be later than ${timeFlag('--from', fromNs)}.`);
  const filters = [
    ...(fromNs > 0 ? [timeFlag('--from', fromNs)] : []),
    ...(Number.isFinite(toNs) ? [timeFlag('--to', toNs)] : []),
    ...(steps ? [stepsFlag(steps)] : []),
  ];
  return filters.length > 0 ? { filters, fromNs, toNs, steps, choice: stepChoiceOf(command) } : undefined;
}

/** Refuses to cut an input that has no timeline, unless it is `filtered` by the same cut already. */
export function refuseCut(
  command: Command,
  what: string,
  cure: string,
  filtered: readonly string[] = [],
): void {
  const filters = cutOf(command)?.filters ?? [];
  if (filters.some((filter) => !filtered.includes(filter)))
    throw new UsageError(`${what}, and has no timeline for ${filters.join(' ')} to cut. ${cure}`);
}
