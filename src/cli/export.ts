import { copyFileSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { UserError } from '../errors';
import { writeCsv } from '../formats/csv/write';
import { makeFolders } from '../io/folders';
import { blaming } from '../io/output-error';
import { OutputFiles } from '../io/output-files';
import { nameKernels } from '../model/kernel-names';
import type { Process, Trace } from '../model/trace';
import type { OutputConfig } from './config';
import { outputPrefixes, outputStream } from './output-names';

export interface Exported {
  readonly files: string[];
  /** One message for each output that could not be written. */
  readonly failures: string[];
}

export function processesWithRecords(trace: Trace): Process[] {
  return trace.processes.filter(({ counts }) => counts.size > 0);
}

/** One output that fails does not cost the others. */
function attempt(exported: Exported, write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    exported.failures.push(error.message);
  }
}

export function exportTrace(trace: Trace, config: OutputConfig): Exported {
  const exported: Exported = { files: [], failures: [] };
  const processes = processesWithRecords(trace);
  const prefixes = outputPrefixes(processes, config, trace.launchedAt);
  const stream = outputStream(config);
  for (const [index, process] of processes.entries()) {
    const files = stream === undefined ? new OutputFiles(prefixes[index]) : OutputFiles.stream(stream);
    const named = nameKernels(process, config.kernelNames);
    if (config.formats.has('csv')) attempt(exported, () => writeCsv(named, files, config));
    exported.files.push(...files.written);
  }
  return exported;
}

/**
 * Gives the capture its final name if it is asked for, and deletes it if not, unless it is the only copy
 * of something. Returns its path if it stays where it grew.
 */
export function settleCapture(
  path: string,
  trace: Trace,
  config: OutputConfig,
  exported: Exported,
): string | undefined {
  const processes = processesWithRecords(trace);
  if (processes.length > 0 && config.formats.has('capture')) {
    // It holds every process, so it takes a process's name only if there is just one.
    const owner = processes.length === 1 ? processes[0] : trace.launcher;
    const pattern = outputStream(config) === undefined ? config : { ...config, directory: '.' };
    const target = `${outputPrefixes([owner], pattern, trace.launchedAt)[0]}_results.capture`;
    let moved = false;
    attempt(exported, () => {
      blaming(target, () => move(path, target));
      moved = true;
      exported.files.push(target);
    });
    return moved ? undefined : path;
  }
  if (exported.failures.length > 0) return path;
  rmSync(path, { force: true });
  return undefined;
}

function move(from: string, to: string): void {
  makeFolders(dirname(to));
  try {
    renameSync(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    const partial = `${to}.${process.pid}.partial`;
    try {
      copyFileSync(from, partial);
      renameSync(partial, to);
    } finally {
      rmSync(partial, { force: true });
    }
    rmSync(from);
  }
}
