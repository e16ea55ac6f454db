// The notes by which the launchers of a job's ranks find each other, in a hidden folder beside the merged file.
import { opendirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolders } from '../../base/files/folders';
import { writeWholeFile } from '../../base/files/whole-file';
import type { IdleRank } from '../../model/job/judge-jobs';
import { wholeNumber } from '../../model/job/rank';

export interface Note extends IdleRank {
  /** Of the launcher. */
  readonly pid: number;
  /** The capture's path, relative to the merged file's folder. Absent if the rank recorded nothing, or still runs. */
  readonly capture?: string;
}

type State = 'running' | 'done';

const otherThan = (state: State): State => (state === 'done' ? 'running' : 'done');

/** Each state has a folder, so that a rank that is not the last reads one note, however large the job. */
export class RankNotes {
  constructor(readonly folder: string) {}

  /** At any moment, the rank has a note in at least one state. */
  put(note: Note, state: State): void {
    // `move` needs both folders, and the program may have cleared its output folder.
    makeFolders(join(this.folder, otherThan(state)));
    writeWholeFile(this.pathOf(note.rank, state), JSON.stringify(note));
    this.remove(note.rank, otherThan(state));
  }

  /** Unlike `put`, it does not bring back a note that was taken. */
  move(rank: number, to: State): void {
    unlessGone(() => renameSync(this.pathOf(rank, otherThan(to)), this.pathOf(rank, to)));
  }

  remove(rank: number, state: State): void {
    rmSync(this.pathOf(rank, state), { force: true });
  }

  get(rank: number, state: State): Note | undefined {
    const text = unlessGone(() => readFileSync(this.pathOf(rank, state), 'utf8'));
    return text ? JSON.parse(text) : undefined;
  }

  *all(state: State): Generator<Note> {
    const folder = unlessGone(() => opendirSync(join(this.folder, state)));
    try {
      for (let entry = folder?.readSync(); entry; entry = folder?.readSync()) {
        const rank = wholeNumber(entry.name);
        const note = rank !== undefined && this.get(rank, state);
        if (note) yield note;
      }
    } finally {
      folder?.closeSync();
    }
  }

  /** Removes them all. Of launchers that try at the same moment, only one gets true. */
  take(rank: number): boolean {
    const taken = `${this.folder}-${rank}`;
    return (
      unlessGone(() => {
        renameSync(this.folder, taken);
        rmSync(taken, { recursive: true });
        return true;
      }) ?? false
    );
  }

  private pathOf(rank: number, state: State): string {
    return join(this.folder, state, `${rank}`);
  }
}

/** Another launcher may remove a note at any moment. */
function unlessGone<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
