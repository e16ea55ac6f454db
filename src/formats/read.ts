// Opens saved traces, of any format that has a reader.
import { tmpdir } from 'node:os';
import { UserError } from '../base/errors';
import { hostOf } from '../model/clocks';
import { joinTraces } from '../model/joined';
import type { Trace } from '../model/trace';
import { withoutSecrets } from '../model/views/without-secrets';
import { BlockFile } from '../store/blocks';
import { type Found, findInputs, type Input, WHAT_IS_READ } from './reading/find';
import { withJobs } from './reading/jobs';
import type { Needs } from './reading/reader';
import { isCopy, processKeys, repeats } from './reading/repeats';
import { finalsFirst, isInFinal, mayRepeat, withoutOverlap } from './reading/snapshots';
import { READERS } from './registry';
import { withRunFile } from './run-file/read';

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
  const { inputs, totals, emptyRuns, notes: passedOver } = found ?? (await findInputs(paths));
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
  try {
    for (const input of finalsFirst(inputs)) {
      if (isInFinal(input, inputOf, note)) continue;
      const reader = await READERS[input.format].read();
      const fingerprint = inputOf.size > 0 && (await reader.fingerprint(input.paths));
      if (
        fingerprint &&
        [...inputOf].some(
          ([part, from]) => mayRepeat(input, part, from) && repeats(input, fingerprint, part, from),
        )
      )
        continue;
      const reading = { file, tmpFolder, needs, note };
      const parts = (await reader.read(input.paths, reading)).map(withoutSecrets);
      if (input.format === 'csv' && parts[0])
        parts[0] = await withRunFile(parts[0], input.paths, reading.note);
      if ((input.format === 'capture' || input.format === 'pytorch') && isCopy(parts[0], captures)) {
        parts[0].close();
        continue;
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
    if (inputOf.size === 0) {
      const why = emptyRuns.length > 0 ? 'The last run there wrote no records.' : WHAT_IS_READ;
      throw new UserError([`there is no trace in ${paths.join(', ')}.`, why, ...notes].join(' '));
    }
  } catch (error) {
    close();
    throw error;
  }
  const sorted = [...withoutOverlap(inputOf)].sort(([, a], [, b]) => compareNames(a.paths[0], b.paths[0]));
  const parts = await withJobs(
    sorted.map(([part]) => part),
    paths,
    emptyRuns,
    note,
  );
  const trace = { ...joinTraces(parts), parts, close };
  return { trace, inputOf: new Map(parts.map((part, i) => [part, sorted[i][1]])), inputs, notes: [...notes] };
}

function compareNames(a: string, b: string): number {
  return a.length - b.length || Number(a > b) - Number(a < b);
}
