// A snapshot, and what a flight recorder has left, each hold a stretch of a run. Together, each record counts once.
import { dirname } from 'node:path';
import { processIdOf, runIdOf } from '../../../model/job/run-id';
import { filtersOf, SNAPSHOT } from '../../../model/outcome/filters';
import { type Process, processesWithRecords, type Trace } from '../../../model/trace';
import { RecordSet, withoutRepeats } from '../../../model/views/without-repeats';
import { stemOf } from '../../rocprofv3/stem';
import type { Input } from './find';

const NUMBER = /_snapshot\d{6,}/;

const prefixOfInput = ({ paths: [path] }: Input): string => `${dirname(path)}/${stemOf(path)}`;
const finalPrefixOf = (input: Input): string => prefixOfInput(input).replace(NUMBER, '');
const isNamedAsSnapshot = (input: Input): boolean => NUMBER.test(prefixOfInput(input));

function isSnapshot(part: Trace, from: Input): boolean {
  return isNamedAsSnapshot(from) || filtersOf(part).includes(SNAPSHOT);
}

function isStretch(part: Trace, from: Input): boolean {
  return isSnapshot(part, from) || part.overwritten !== undefined;
}

export function finalsFirst(inputs: readonly Input[]): Input[] {
  return inputs.toSorted((a, b) => Number(isNamedAsSnapshot(a)) - Number(isNamedAsSnapshot(b)));
}

/**
 * Whether sharing a moment with `part` would make `input` a repeat. For a stretch of a run, only its other formats are
 * repeats.
 */
export function mayRepeat(input: Input, part: Trace, from: Input): boolean {
  if (prefixOfInput(input) === prefixOfInput(from)) return true;
  // CSV files name no command, so `withoutOverlap` could not match them with another format.
  return !isNamedAsSnapshot(input) && (input.format === 'csv' || !isStretch(part, from));
}

/** Whether `input` is a snapshot of a run whose final files are open, and lack nothing. It then need not be read. */
export function isInFinal(
  input: Input,
  inputOf: ReadonlyMap<Trace, Input>,
  note: (text: string) => void,
): boolean {
  if (!isNamedAsSnapshot(input)) return false;
  const prefix = finalPrefixOf(input);
  const isWhole = ({ overwritten, problems, isUnverified }: Trace): boolean =>
    !overwritten && !isUnverified && problems.length === 0;
  const isHeld = [...inputOf].some(([part, from]) => isWhole(part) && prefixOfInput(from) === prefix);
  if (isHeld) note(`the snapshots of ${prefix} are passed over, as its final files are there.`);
  return isHeld;
}

/** Takes out of each part the records that an earlier one has. A part that has no other is left out. */
export function withoutOverlap(inputOf: ReadonlyMap<Trace, Input>): Map<Trace, Input> {
  // CSV files without their run file tell their run by their names alone.
  const keysOf = ([part, from]: [Trace, Input]): string[] =>
    part.processes.map((process) => processIdOf(runIdOf(part) ?? finalPrefixOf(from), process));
  const inStretches = new Set([...inputOf].filter(([part, from]) => isStretch(part, from)).flatMap(keysOf));
  const earlier = new Map<string, { readonly held: RecordSet; readonly waiting: Process[] }>();
  const kept = new Map<Trace, Input>();
  const ordered = [...inputOf].sort((a, b) => Number(isSnapshot(...a)) - Number(isSnapshot(...b)));
  for (const [part, from] of ordered) {
    const keys = keysOf([part, from]);
    const processes = part.processes.map((process, index) => {
      const known = earlier.get(keys[index]);
      for (const other of known?.waiting.splice(0) ?? []) known?.held.addAll(other);
      return known ? withoutRepeats(process, known.held) : process;
    });
    for (const [index, key] of keys.entries()) {
      if (!inStretches.has(key)) continue;
      const known = earlier.get(key) ?? { held: new RecordSet(), waiting: [] };
      earlier.set(key, known);
      known.waiting.push(processes[index]);
    }
    const rest = { ...part, processes };
    if (processes.every((process, index) => process === part.processes[index])) kept.set(part, from);
    else if (processesWithRecords(rest).length > 0) kept.set(rest, from);
  }
  return kept;
}
