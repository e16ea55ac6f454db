// The thread that writes one snapshot. If it fails, it leaves no file, so the next holds no record twice.
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { UserError } from '../../base/errors';
import { temporaryIn } from '../../base/files/draft';
import { makeFolders } from '../../base/files/folders';
import { type Room, withinRooms } from '../../base/files/write-limit';
import { CaptureBytes } from '../../capture/header';
import { type Bookmark, type Stretch, writeExcerpt } from '../../capture/journal/excerpt';
import { Journal } from '../../capture/journal/journal';
import type { EndBlock } from '../../capture/metadata';
import { writeCapture } from '../../capture/packed/write';
import { type KnownSymbols, knownSymbols, learnSymbols } from '../../capture/symbols/known';
import type { OutputOptions } from '../../formats/output-options';
import { recordFilters } from '../../formats/writing/filters';
import { withFilters } from '../../model/outcome/filters';
import { omissionLines, verdictOf } from '../../model/outcome/verdict';
import { processesWithRecords, type Trace } from '../../model/trace';
import type { Reply } from '../../record/session/protocol';
import { problemLines } from '../results/closing-lines';
import { OutputLocks } from '../results/output-locks';
import { draftsOf, ownMergedDestination, targetsOf, writeOutputs } from '../results/outputs';
import { writeRunFiles } from '../results/run-files';
import { settleCapture } from './keep-capture';

export interface SnapshotOrder {
  readonly source: string;
  readonly tmpFolder: string;
  readonly stretch: Stretch;
  readonly end: EndBlock;
  readonly output: OutputOptions;
  readonly rooms: readonly Room[];
  readonly startedAtMs: number;
  readonly symbols: KnownSymbols;
}

export type SnapshotMessage =
  | { readonly drafts: readonly string[] }
  | { readonly reply: Reply; readonly bookmark: Bookmark; readonly symbols: KnownSymbols };

const post = (message: SnapshotMessage): void => parentPort?.postMessage(message);

async function writeFiles(
  trace: Trace,
  launch: Buffer,
  path: string,
  order: SnapshotOrder,
): Promise<string[]> {
  const { output, end, tmpFolder } = order;
  const options = {
    ...output,
    isExtended: true,
    file: `${output.file}_snapshot${String(end.snapshot).padStart(6, '0')}`,
  };
  const locks = new OutputLocks(order.startedAtMs);
  try {
    const targets = targetsOf(trace, options, locks);
    const merged = options.merge ? ownMergedDestination(trace, options, locks) : undefined;
    const planCleanup = (...more: string[]): void =>
      post({
        drafts: [...draftsOf(targets, tmpFolder), ...more, ...[...locks.held].map((lock) => resolve(lock))],
      });
    planCleanup();
    const exported = await writeOutputs(trace, { path }, targets, options, {
      tmpFolder,
      quiet: true,
      merged,
    });
    const writePacked = (fd: number): void => writeCapture(trace, launch, fd, tmpFolder);
    await settleCapture({ path, writePacked, planCleanup }, trace, options, exported, locks);
    if (exported.failures.length === 0 && exported.files.length > 0)
      writeRunFiles({ trace, options, chosen: output, locks }, targets, exported);
    if (exported.failures.length === 0) return exported.files.map((file) => resolve(file));
    for (const file of exported.files) rmSync(file, { force: true, recursive: true });
    throw new UserError(exported.failures[0]);
  } finally {
    locks.release();
  }
}

async function snapshot(order: SnapshotOrder): Promise<void> {
  const { source, tmpFolder, stretch, end } = order;
  const path = temporaryIn(tmpFolder);
  let trace: Trace | undefined;
  learnSymbols(order.symbols);
  try {
    post({ drafts: [path] });
    makeFolders(tmpFolder);
    const bookmark = writeExcerpt(source, path, stretch, end);
    const journal = new Journal(new CaptureBytes(path), { tmpFolder, isOwn: true });
    trace = journal.finish();
    const files = await writeFiles(trace, journal.launchBytes, path, order);
    const notes = [
      ...omissionLines({ overwritten: verdictOf(trace).overwritten }),
      ...problemLines(withFilters(trace, recordFilters(order.output)).problems),
    ];
    if (processesWithRecords(trace).length === 0) notes.push('nothing was recorded in this time.');
    const error = end.writeFailure && `has a capture that is not whole: ${end.writeFailure.cause}`;
    post({ reply: { files, notes, error }, bookmark, symbols: knownSymbols() });
  } finally {
    trace?.close();
    rmSync(path, { force: true });
  }
}

void withinRooms(workerData.rooms, () => snapshot(workerData));
