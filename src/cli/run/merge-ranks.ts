// `--merge` where each rank has a launcher of its own. Each leaves a note of its capture, and the last one merges.
import { createHash } from 'node:crypto';
import { readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { UserError } from '../../base/errors';
import { makeFolders } from '../../base/files/folders';
import { blaming } from '../../base/files/output-error';
import { counted } from '../../base/text/text';
import type { OutputOptions } from '../../formats/output-options';
import type { Exported } from '../../formats/write';
import { isChosenRank, JOB_VARIABLES, rankOf } from '../../model/rank';
import type { Trace } from '../../model/trace';
import { lossLines, problemLines } from '../results/closing-lines';
import { mergedDestination } from '../results/outputs';
import { progressBar } from '../results/progress';

/** The note of a rank that recorded nothing. */
const NO_CAPTURE = '-';

export class RankMeeting {
  private readonly folder: string;

  private constructor(
    options: OutputOptions,
    private readonly rank: number,
    readonly expected: number,
  ) {
    const { prefix } = mergedDestination(options);
    const job = [basename(prefix), ...JOB_VARIABLES.map((name) => process.env[name])].join();
    this.folder = join(
      dirname(`${prefix}_`),
      `.rocprof-ts-merge-${createHash('sha256').update(job).digest('hex').slice(0, 12)}`,
    );
  }

  /** Undefined for a launcher that has no peers, or that is left out. */
  static of(
    { launcher, settings }: Pick<Trace, 'launcher' | 'settings'>,
    options: OutputOptions,
  ): RankMeeting | undefined {
    const { rank = 0, size = 1 } = rankOf(launcher.environment) ?? {};
    if (size <= 1 || !isChosenRank(rank, settings.ranks)) return undefined;
    const ranks = Array.from({ length: Math.min(size, 1 << 20) }, (_, index) => index);
    return new RankMeeting(options, rank, ranks.filter((it) => isChosenRank(it, settings.ranks)).length);
  }

  /** Removes any note that an earlier job left for this rank. It is called at the launch. */
  withdraw(): void {
    blaming(this.folder, () => rmSync(join(this.folder, `${this.rank}`), { force: true }));
  }

  /** Returns every rank's capture to the launcher that completes the set. */
  arrive(capture: string | undefined): string[] | undefined {
    const { folder } = this;
    const taken = `${folder}-${this.rank}`;
    return blaming(folder, () => {
      makeFolders(folder);
      symlinkSync(capture ? relative(dirname(folder), capture) : NO_CAPTURE, join(folder, `${this.rank}`));
      try {
        if (readdirSync(folder).length < this.expected) return undefined;
        renameSync(folder, taken);
      } catch (error) {
        // Another launcher that arrived at the same moment has taken the notes.
        if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
        throw error;
      }
      const notes = readdirSync(taken).map((name) => readlinkSync(join(taken, name)));
      rmSync(taken, { recursive: true });
      return notes.filter((note) => note !== NO_CAPTURE).map((note) => join(dirname(folder), note));
    });
  }
}

/** Adds the merged files to `exported`, and returns what to say. */
export async function mergeIfLast(
  meeting: RankMeeting,
  capture: string | undefined,
  options: OutputOptions,
  exported: Exported,
  { tmpFolder, quiet }: { tmpFolder: string; quiet: boolean },
): Promise<string[]> {
  try {
    const captures = meeting.arrive(capture);
    if (!captures)
      return quiet
        ? []
        : [
            `the last of ${counted(meeting.expected, 'rank')} to finish merges them, if they share this folder`,
          ];
    if (captures.length === 0) return [];
    const { trace } = await (await import('../../formats/read')).openTraces(captures, tmpFolder);
    const { files, failures, basis } = await (await import('../../formats/writing/merged')).exportMerged(
      trace,
      mergedDestination(options),
      { options, tmpFolder },
      progressBar(false),
    );
    exported.files.push(...files);
    exported.failures.push(...failures);
    if (quiet) return lossLines(trace.problems);
    return [`merged ${counted(captures.length, 'rank')}: ${basis}`, ...problemLines(trace.problems)];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    exported.failures.push(`${error.message} To merge the ranks: rocprof-ts merge FOLDER`);
    return [];
  }
}
