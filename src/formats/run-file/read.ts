// Gives CSV files what their run file knows of them.
import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { addon } from '../../base/addon/addon';
import { readHead } from '../../base/files/read-text';
import { emptyProcess } from '../../model/empty-process';
import { endOf, startOf } from '../../model/job/clocks';
import { filtersOf, SOME_FILES, withFilters } from '../../model/outcome/filters';
import type { Problem, Process, Trace } from '../../model/trace';
import { NOBODY } from '../reading/builder';
import { readSystem } from '../rocprofv3/read-objects';
import { fateIn, savedTrace } from '../rocprofv3/run';
import { prefixOf } from '../rocprofv3/stem';
import { isUnchanged, RUN_FILE, type RunFile, readRunFile, SIGNED_BYTES, type Signature } from './file';

/** The trace of the CSV files or Chrome timeline at `paths`, with their verdict if they are as their run wrote them. */
export async function withRunFile(
  trace: Trace,
  paths: readonly string[],
  note: (text: string) => void,
): Promise<Trace> {
  const prefix = prefixOf(paths[0]);
  const file = readRunFile(prefix);
  if (!file) return existsSync(prefix + RUN_FILE) ? withProblems(trace, [unreadable(prefix)]) : trace;
  if (trace.processes.length !== 1) return trace;
  const told = traceOf(file, trace.processes[0]);
  const endingOf = (path: string): string => path.slice(prefix.length).replace(/\.gz$/, '');
  const traces = paths.filter((path) => !endingOf(path).startsWith('_agent_info'));
  for (const path of traces) {
    const known = file.files[endingOf(path)];
    if (await (path.endsWith('.gz') ? unpacksTo(path, known) : isUnchanged(path, known))) continue;
    if (known) note(`${path} has changed since ${prefix}${RUN_FILE} was written, so it may lack records.`);
    // Even if the files were edited, what the run lost or left out is still missing.
    return liesInRun(told, file) ? withFilters(withProblems(trace, told.problems), filtersOf(told)) : trace;
  }
  const endings = traces.map(endingOf);
  // A timeline draws only some domains, so it does not show that the others had no records.
  if (endings[0] === '.chrome.json') return { ...told, settings: { ...told.settings, sources: [] } };
  const areAll = Object.keys(file.files).every((it) => !it.endsWith('_trace.csv') || endings.includes(it));
  return {
    ...told,
    // Without all the files, a missing domain does not show that it had no records.
    settings: areAll ? told.settings : { ...told.settings, sources: [] },
    filters: areAll ? told.filters : [...filtersOf(told), SOME_FILES],
  };
}

export function withProblems(trace: Trace, more: readonly Problem[]): Trace {
  return more.length > 0 ? { ...trace, problems: [...trace.problems, ...more] } : trace;
}

function unreadable(prefix: string): Problem {
  const message = `${prefix}${RUN_FILE} holds the verdict, and cannot be read. Copy it again, or delete it to do without.`;
  return { kind: 'damaged', message };
}

/** Whether some of the records are of the run's time. Those of a later run that took the files' names are not. */
function liesInRun(told: Trace, { ended_at_ms }: RunFile): boolean {
  const { launchedAt, unixOffsetNs } = told;
  if (unixOffsetNs === undefined) return false;
  const unixMs = (ns: bigint): number => Number(ns + unixOffsetNs) / 1e6;
  return unixMs(startOf(told)) <= ended_at_ms && unixMs(endOf(told)) >= launchedAt.getTime();
}

/** The trace of a run that wrote no records. */
export function emptyRunOf(file: RunFile): Trace {
  return { ...traceOf(file, emptyProcess(NOBODY)), processes: [] };
}

/** The run that wrote the statistics at `paths`. It vouches only for files that are as it wrote them. */
export async function runOfTotals(prefix: string, paths: readonly string[]): Promise<Trace | undefined> {
  const file = readRunFile(prefix);
  const known = paths.map((path) => file?.files[path.slice(prefix.length)]);
  if (!file || !known.some(Boolean)) return undefined;
  const run = traceOf(file, emptyProcess(NOBODY));
  const areSame = await Promise.all(paths.map((path, i) => isUnchanged(path, known[i])));
  return areSame.every(Boolean) ? run : { ...run, isUnverified: true };
}

function traceOf({ process: who, launcher, verdict, run, ranks, ended }: RunFile, read: Process): Trace {
  const process = { ...read, ...who, pid: who.pid || read.pid, fate: fateIn(run) };
  const trace = savedTrace([process], readSystem(undefined), verdict, run);
  return {
    ...trace,
    launcher: { ...trace.launcher, ...launcher },
    settings: { ...trace.settings, ranks },
    fate: fateIn({ ended }),
  };
}

/** A gzip file ends with the size of its content, modulo 2^32. */
async function unpacksTo(path: string, known: Signature | undefined): Promise<boolean> {
  const size = Buffer.alloc(4);
  const fd = openSync(path, 'r');
  try {
    readSync(fd, size, 0, size.length, fstatSync(fd).size - size.length);
  } finally {
    closeSync(fd);
  }
  const head = (await readHead(path, SIGNED_BYTES)).subarray(0, SIGNED_BYTES);
  return known?.checksum === addon.checksum(head) && known.bytes % 2 ** 32 === size.readUInt32LE();
}
