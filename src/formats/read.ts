// Opens saved traces, of any format that has a reader.
import { tmpdir } from 'node:os';
import { UserError } from '../base/errors';
import { hostOf } from '../model/job/clocks';
import { memberOf } from '../model/job/jobs';
import { joinTraces } from '../model/joined';
import { processesWithRecords, type Trace } from '../model/trace';
import { withoutSecrets } from '../model/views/without-secrets';
import { BlockFile } from '../store/blocks';
import { judgeImpossible } from './reading/impossible';
import { type Found, findInputs, type Input } from './reading/inputs/find';
import { withJobs } from './reading/inputs/jobs';
import { isCopy, mayHoldMore, processKeys, repeats } from './reading/inputs/repeats';
import { finalsFirst, isInFinal, mayRepeat, withoutOverlap } from './reading/inputs/snapshots';
import { WHAT_IS_READ } from './reading/inputs/unread';
import { judgeUnusable, type Unusable } from './reading/inputs/unusable';
import { type Impossible, type Needs, NoTrace, type TraceFingerprint } from './reading/reader';
import { READERS } from './registry';
import { withProblems, withRunFile } from './run-file/read';

const MAX_CAUSES = 3;

export interface Opened {
  /** All of them, joined. Close it when done. */
  readonly trace: Trace;
  /** Where each of its parts came from. */
  readonly inputOf: ReadonlyMap<Trace, Input>;
  /** Every input that was found, also those that repeat another. */
  readonly inputs: readonly Input[];
  /** What was passed over. */
  readonly notes: readonly string[];
}

export async function openTraces(
  paths: readonly string[],
  tmpFolder: string = tmpdir(),
  found?: Found,
  needs: Needs = {},
): Promise<Opened> {
  const {
    inputs,
    totals,
    emptyRuns,
    unusable: unrecognised,
    notes: passedOver,
  } = found ?? (await findInputs(paths));
  if (totals?.length)
    throw new UserError(
      `${totals[0]} has totals or counts, and no timeline, so there are no records to convert, query or merge. report and diff read it. Give the trace of its run here.`,
    );
  const file = new BlockFile(tmpFolder);
  const notes = new Set(passedOver);
  const inputOf = new Map<Trace, Input>();
  const note = (text: string): void => void notes.add(text);
  const captures = new Set<string>();
  const merged = new Set<string>();
  const close = (): void => {
    for (const part of inputOf.keys()) part.close();
    file.close();
  };
  const unusable = [...unrecognised];
  /** Inputs without records, which count only if there is no other. */
  const blank = new Map<Trace, Input>();

  function isRepeat(input: Input, fingerprint?: TraceFingerprint): boolean {
    if (!fingerprint) return false;
    const [, first] =
      [...inputOf].find(
        ([part, from]) => mayRepeat(input, part, from) && repeats(input, fingerprint, part, from),
      ) ?? [];
    if (first && mayHoldMore(input, fingerprint, first))
      note(
        `${input.paths[0]} begins with a dispatch that ${first.paths[0]} has too: passed over as a repeat, unless named alone.`,
      );
    return first !== undefined;
  }

  async function add(input: Input): Promise<void> {
    const reader = await READERS[input.format].read();
    if (inputOf.size > 0 && isRepeat(input, await reader.fingerprint(input.paths))) return;
    const impossible: Impossible[] = [];
    const reading = { file, tmpFolder, needs, note, leftOut: (it: Impossible) => void impossible.push(it) };
    const parts = (await reader.read(input.paths, reading)).map(withoutSecrets);
    if ((input.format === 'csv' || input.format === 'chrome') && parts[0])
      parts[0] = await withRunFile(parts[0], input.paths, note);
    if ((input.format === 'capture' || input.format === 'pytorch') && isCopy(parts[0], captures))
      return parts[0].close();
    if (impossible.length > 0 && parts[0]) {
      // The reader's fingerprint may have been of the impossible record.
      if (input.format === 'csv' && isRepeat(input, { atNs: parts[0].processes[0].originNs })) return;
      parts[0] = withProblems(parts[0], judgeImpossible(impossible, input, parts, note));
    }
    if (input.format !== 'capture' && parts.every(isBlank)) {
      for (const part of parts) blank.set(part, input);
      return;
    }
    // A merged file may lie beside some of those that it was made from.
    const known = new Set(parts.length > 1 ? [...inputOf.keys()].flatMap(processKeys) : []);
    for (const part of parts) {
      const [key] = processKeys(part);
      if (!known.has(key) && !merged.has(key)) inputOf.set(part, input);
    }
    // Merging shifts the times of named hosts, so no fingerprint finds their sources there.
    for (const part of parts.length > 1 ? parts : []) if (hostOf(part)) merged.add(processKeys(part)[0]);
  }

  try {
    for (const input of finalsFirst(inputs)) {
      if (isInFinal(input, inputOf, note)) continue;
      await add(input).catch((error) => unusable.push(unusableOf(input, error, paths)));
    }
    const hasRecords = inputOf.size > 0;
    for (const [part, input] of blank) {
      if (hasRecords) note(`passed over: ${input.paths[0]} holds no records.`);
      else inputOf.set(part, input);
    }
    if (inputOf.size === 0) throw noTrace(paths, emptyRuns.length > 0, unusable, notes);
  } catch (error) {
    close();
    throw error;
  }
  const sorted = [...withoutOverlap(inputOf)].sort(([, a], [, b]) => compareNames(a.paths[0], b.paths[0]));
  sorted[0][0] = withProblems(sorted[0][0], judgeUnusable(unusable, [...inputOf.values()], note));
  const parts = await withJobs(
    sorted.map(([part]) => part),
    paths,
    emptyRuns,
    note,
  );
  const trace = { ...joinTraces(parts), parts, close };
  return { trace, inputOf: new Map(parts.map((part, i) => [part, sorted[i][1]])), inputs, notes: [...notes] };
}

/** Whether it tells nothing: it has no record, no problem, and no place in a job. */
function isBlank(part: Trace): boolean {
  return processesWithRecords(part).length === 0 && part.problems.length === 0 && !memberOf(part);
}

/** Throws the error again if the user named the file, or if the file is not to blame. */
function unusableOf(input: Input, error: unknown, named: readonly string[]): Unusable {
  if (!(error instanceof UserError)) throw error;
  const path = input.paths.find((it) => error.message.includes(it));
  if (!path || named.includes(path)) throw error;
  // SQLite's header does not show that a database was ever a trace.
  const isStray =
    error.cause instanceof NoTrace || (/\.(db|sqlite)$/i.test(path) && !/malformed/.test(error.message));
  return { path, message: error.message, sort: isStray ? undefined : 'damaged' };
}

function noTrace(
  paths: readonly string[],
  hasEmptyRun: boolean,
  unusable: readonly Unusable[],
  notes: Iterable<string>,
): UserError {
  const damaged = unusable.find(({ sort }) => sort === 'damaged');
  if (damaged) return new UserError(damaged.message);
  const causes = unusable.slice(0, MAX_CAUSES).map(({ message }) => message);
  if (hasEmptyRun) causes.unshift('The last run there wrote no records.');
  if (causes.length === 0) causes.push(WHAT_IS_READ);
  return new UserError([`there is no trace in ${paths.join(', ')}.`, ...causes, ...notes].join(' '));
}

function compareNames(a: string, b: string): number {
  return a.length - b.length || Number(a > b) - Number(a < b);
}
