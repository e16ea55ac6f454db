// Opens saved traces, of any format that has a reader.
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { UserError } from '../base/errors';
import { hostOf } from '../model/clocks';
import { joinTraces } from '../model/joined';
import { rankOf } from '../model/rank';
import type { Trace } from '../model/trace';
import { withoutSecrets } from '../model/views/without-secrets';
import { BlockFile } from '../store/blocks';
import { type Found, findInputs, type Input, WHAT_IS_READ } from './reading/find';
import type { Needs } from './reading/reader';
import { CaptureCopies, processKeys, repeats } from './reading/repeats';
import { REGISTRY } from './registry';
import { stemOf } from './rocprofv3/stem';
import { emptyRunOf, withRunFile } from './run-file/read';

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
  const { inputs, emptyRuns, notes: passedOver } = found ?? (await findInputs(paths));
  const file = new BlockFile(tmpFolder);
  const notes = new Set(passedOver);
  const inputOf = new Map<Trace, Input>();
  const copies = new CaptureCopies(notes);
  const merged = new Set<string>();
  const close = (): void => {
    for (const part of inputOf.keys()) part.close();
    file.close();
  };
  try {
    for (const input of withoutSnapshots(inputs, notes)) {
      const reader = await REGISTRY[input.format].read();
      const fingerprint = inputOf.size > 0 && (await reader.fingerprint(input.paths));
      if (fingerprint && [...inputOf].some(([part, from]) => repeats(input, fingerprint, part, from)))
        continue;
      const reading = { file, tmpFolder, needs, note: (text: string) => notes.add(text) };
      const parts = (await reader.read(input.paths, reading)).map(withoutSecrets);
      if (input.format === 'csv' && parts[0])
        parts[0] = await withRunFile(parts[0], input.paths, reading.note);
      if (input.format === 'capture' && copies.has(input.paths[0], parts[0])) {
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
  const parts = [...inputOf]
    .sort(([, a], [, b]) => compareNames(a.paths[0], b.paths[0]))
    .map(([part]) => part);
  const emptyRanks = emptyRuns.filter(({ launcher }) => rankOf(launcher.environment)).map(emptyRunOf);
  return { trace: { ...joinTraces(parts), parts, emptyRanks, close }, inputOf, inputs, notes: [...notes] };
}

function compareNames(a: string, b: string): number {
  return a.length - b.length || Number(a > b) - Number(a < b);
}

/** The files that a run writes at its end hold what its snapshots do. */
function withoutSnapshots(inputs: readonly Input[], notes: Set<string>): readonly Input[] {
  const prefixOf = ({ paths: [path] }: Input): string => `${dirname(path)}/${stemOf(path)}`;
  const prefixes = new Set(inputs.map(prefixOf));
  return inputs.filter((input) => {
    const whole = prefixOf(input).replace(/_snapshot\d{6}/, '');
    if (whole === prefixOf(input) || !prefixes.has(whole)) return true;
    notes.add(`the snapshots of ${whole} are passed over, as its final files are there.`);
    return false;
  });
}
