// Gives CSV files what their run file knows of them.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { addon } from '../../base/addon/addon';
import { readHead } from '../../base/files/read-text';
import { emptyProcess } from '../../model/empty-process';
import { filtersOf, SOME_FILES } from '../../model/filters';
import type { Process, Trace } from '../../model/trace';
import { NOBODY } from '../reading/builder';
import { readSystem } from '../rocprofv3/read-objects';
import { fateIn, savedTrace } from '../rocprofv3/run';
import { prefixOf } from '../rocprofv3/stem';
import { isUnchanged, RUN_FILE, type RunFile, readRunFile, SIGNED_BYTES, type Signature } from './file';

/** The trace of the CSV files at `paths`, with their verdict if they are as their run wrote them. */
export async function withRunFile(
  trace: Trace,
  paths: readonly string[],
  note: (text: string) => void,
): Promise<Trace> {
  const prefix = prefixOf(paths[0]);
  const file = readRunFile(prefix);
  if (!file || trace.processes.length !== 1) return trace;
  const endingOf = (path: string): string => path.slice(prefix.length).replace(/\.gz$/, '');
  const traces = paths.filter((path) => !endingOf(path).startsWith('_agent_info'));
  for (const path of traces) {
    const known = file.files[endingOf(path)];
    if (await (path.endsWith('.gz') ? unpacksTo(path, known) : isUnchanged(path, known))) continue;
    if (known)
      note(`${path} has changed since ${prefix}${RUN_FILE} was written, so its verdict is not known.`);
    return trace;
  }
  const told = traceOf(file, trace.processes[0]);
  const endings = traces.map(endingOf);
  const areAll = Object.keys(file.files).every((it) => !it.endsWith('_trace.csv') || endings.includes(it));
  return {
    ...told,
    // Of a domain whose file is not among them, they do not show that it had no records.
    settings: areAll ? told.settings : { ...told.settings, sources: [] },
    filters: areAll ? told.filters : [...filtersOf(told), SOME_FILES],
  };
}

/** The trace of a run that wrote no records. */
export function emptyRunOf(file: RunFile): Trace {
  return { ...traceOf(file, emptyProcess(NOBODY)), processes: [] };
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
