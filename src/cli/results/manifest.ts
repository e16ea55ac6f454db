import { lstatSync, rmSync } from 'node:fs';
import { extname } from 'node:path';
import { isStream, writeWholeFile } from '../../base/files/whole-file';
import type { Exported } from '../../formats/write';
import { rankOf } from '../../model/job/rank';
import { isPartOfTrace, verdictOf } from '../../model/outcome/verdict';
import type { Trace } from '../../model/trace';
import { STARTED_AT_MS } from '../results/output-locks';
import type { OutputLocks } from './output-locks';
import { outputPrefixes } from './output-names';

type Launch = Pick<Trace, 'launcher' | 'launchedAt'>;

/** schemas/manifest.schema.json describes it. */
function manifestOf(trace: Trace, exported: Exported, capture: string | undefined): object {
  const verdict = verdictOf(trace);
  const unwritten = exported.failures.map((message) => ({ kind: 'unwritten', message }));
  return {
    complete: unwritten.length === 0 && verdict.complete,
    died: verdict.died,
    problems: [...verdict.problems, ...unwritten],
    filtered: verdict.filtered,
    overwritten: verdict.overwritten,
    heldUpSeconds: trace.heldUpNs ? trace.heldUpNs / 1e9 : undefined,
    capture: capture ?? null,
    processes: [...trace.processes.entries()]
      .filter(([, process]) => isPartOfTrace(process))
      .map(([index, { pid, hostname, environment, command, fate, counts }]) => ({
        pid,
        rank: rankOf(environment)?.rank ?? null,
        hostname,
        command,
        ended: fate,
        counts: Object.fromEntries(counts),
        files: exported.filesOf.get(index) ?? [],
      })),
  };
}

/** The manifest's path. If launchers share one, each adds its rank or pid before the extension. */
function pathFor(pattern: string, trace: Launch, locks?: OutputLocks): string {
  const extension = /^\.\w+$/.test(extname(pattern)) ? extname(pattern) : '';
  const file = pattern.slice(0, pattern.length - extension.length);
  const isFree = (stem: string): boolean => locks?.take(stem + extension, [stem + extension]) ?? true;
  return outputPrefixes([trace.launcher], { directory: '.', file }, trace.launchedAt, isFree)[0] + extension;
}

/** If this run were killed before it wrote a manifest, an earlier run's `complete` would be taken for its own. */
export function removeEarlierManifest(pattern: string, launch: Launch): void {
  try {
    const path = pathFor(pattern, launch);
    const earlier = lstatSync(path);
    if (earlier.isFile() && earlier.ctimeMs < STARTED_AT_MS) rmSync(path);
  } catch {
    // There is no earlier manifest, or writing will meet the same trouble and report it.
  }
}

/** Writes the manifest, and returns its path. */
export function writeManifest(
  pattern: string,
  trace: Trace,
  exported: Exported,
  capture: string | undefined,
  locks?: OutputLocks,
): string {
  const text = `${JSON.stringify(manifestOf(trace, exported, capture), null, 2)}\n`;
  const path = isStream(pattern) ? pattern : pathFor(pattern, trace, locks);
  writeWholeFile(path, text);
  return path;
}
