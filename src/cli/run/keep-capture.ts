import { copyFileSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { draftFile, draftPrefix } from '../../base/files/draft';
import { makeFolders } from '../../base/files/folders';
import { OutputError } from '../../base/files/output-error';
import type { OutputOptions } from '../../formats/output-options';
import type { Exported } from '../../formats/write';
import { namesakeOf } from '../../model/job/workers';
import { processesWithRecords, type Trace } from '../../model/trace';
import type { OutputLocks } from '../results/output-locks';
import { outputStream } from '../results/output-names';
import { lockPrefixes } from '../results/outputs';

interface Unsettled {
  /** The journal. */
  readonly path: string;
  writePacked(fd: number): Promise<void> | void;
  /** Told how the paths of the capture's drafts begin. Its folder may be one that no other output has. */
  planCleanup(...drafts: string[]): void;
}

/**
 * Writes the capture if it is asked for, and deletes the journal, unless that is the only copy of something.
 * Returns where the records are now.
 */
export async function settleCapture(
  { path, writePacked, planCleanup }: Unsettled,
  trace: Trace,
  options: OutputOptions,
  exported: Exported,
  locks: OutputLocks,
): Promise<string | undefined> {
  const processes = processesWithRecords(trace);
  const isWanted = options.formats.has('capture') && exported.tooSmall.size < processes.length;
  if (processes.length === 0 || (!isWanted && exported.failures.length === 0)) {
    rmSync(path, { force: true });
    return undefined;
  }
  if (!isWanted) return path;
  // The capture holds every process, so it is named after a process only if there is just one.
  const owner = processes.length === 1 ? processes[0] : namesakeOf(trace);
  const pattern = outputStream(options) === undefined ? options : { ...options, directory: '.' };
  const target = `${lockPrefixes([owner], trace, pattern, locks)[0]}_results.capture`;
  planCleanup(draftPrefix(dirname(target)));
  try {
    // On a full disk the journal still fits where it is, and it is a capture too.
    await publish(writePacked, target).then(
      () => rmSync(path, { force: true }),
      () => move(path, target),
    );
  } catch (error) {
    exported.failures.push(new OutputError(target, error).message);
    return path;
  }
  exported.files.push(target);
  return target;
}

async function publish(write: Unsettled['writePacked'], target: string): Promise<void> {
  const draft = draftFile(target);
  try {
    await write(draft.fd);
    draft.publish();
  } finally {
    draft.release();
  }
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
