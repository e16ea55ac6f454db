import { copyFileSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { draftPrefix } from '../../base/files/draft';
import { makeFolders } from '../../base/files/folders';
import { OutputError } from '../../base/files/output-error';
import type { OutputOptions } from '../../formats/output-options';
import type { Exported } from '../../formats/write';
import { processesWithRecords, type Trace } from '../../model/trace';
import type { OutputLocks } from '../results/output-locks';
import { outputStream } from '../results/output-names';
import { lockPrefixes } from '../results/outputs';

/**
 * Gives the capture its final name if it is asked for, and deletes it if not, unless it is the only copy
 * of something. Returns where it is now.
 */
export function settleCapture(
  path: string,
  trace: Trace,
  options: OutputOptions,
  exported: Exported,
  locks: OutputLocks,
): string | undefined {
  const processes = processesWithRecords(trace);
  const isWanted = options.formats.has('capture') && exported.tooSmall.size < processes.length;
  if (processes.length === 0 || (!isWanted && exported.failures.length === 0)) {
    rmSync(path, { force: true });
    return undefined;
  }
  if (!isWanted) return path;
  // It holds every process, so it takes a process's name only if there is just one.
  const owner = processes.length === 1 ? processes[0] : trace.launcher;
  const pattern = outputStream(options) === undefined ? options : { ...options, directory: '.' };
  const target = `${lockPrefixes([owner], trace, pattern, locks)[0]}_results.capture`;
  try {
    move(path, target);
  } catch (error) {
    exported.failures.push(new OutputError(target, error).message);
    return path;
  }
  exported.files.push(target);
  return target;
}

function move(from: string, to: string): void {
  makeFolders(dirname(to));
  try {
    renameSync(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    const partial = `${draftPrefix(dirname(to))}capture.tmp`;
    try {
      copyFileSync(from, partial);
      renameSync(partial, to);
    } finally {
      rmSync(partial, { force: true });
    }
    rmSync(from);
  }
}
