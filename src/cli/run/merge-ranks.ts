// `--merge` where each rank has a launcher of its own. Each leaves a note of its capture, and the last one merges.
import { createHash } from 'node:crypto';
import { basename, dirname, join, relative } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { UserError } from '../../base/errors';
import { blaming } from '../../base/files/output-error';
import { processStatus } from '../../base/procfs';
import { counted } from '../../base/text/text';
import type { OutputOptions } from '../../formats/output-options';
import type { Exported } from '../../formats/write';
import { foldedProblems } from '../../model/job/first-death';
import { arePeers, launcherPlace } from '../../model/job/jobs';
import { judgeJobs } from '../../model/job/judge-jobs';
import { rankOf } from '../../model/job/rank';
import { joinTraces, partsOf } from '../../model/joined';
import { type Problem, processesWithRecords, type Trace } from '../../model/trace';
import { deathLines } from '../results/closing-lines';
import { mergedDestination, namesMerged } from '../results/outputs';
import { progressBar } from '../results/progress';
import { writeRunFiles } from '../results/run-files';
import { type Note, RankNotes } from './rank-notes';

/**
 * A short program can end before another rank has started. A launcher waits for that rank until this long after its own
 * launch.
 */
const LATE_START_MS = 3000;
const POLL_MS = 50;

export class RankMeeting {
  private readonly notes: RankNotes;
  /** How many launchers the job has: infinitely many, if that is not known. */
  private readonly expected: number;

  private constructor(
    options: OutputOptions,
    private own: Note,
  ) {
    const { prefix } = mergedDestination(options);
    const job = createHash('sha256')
      .update(`${basename(prefix)},${own.id}`)
      .digest('hex')
      .slice(0, 12);
    this.notes = new RankNotes(join(dirname(`${prefix}_`), `.rocprof-ts-merge-${job}`));
    this.expected = own.size || Infinity;
  }

  /** Undefined for a launcher without peers. One whose rank is not chosen takes part, since its workers' may be. */
  static of(run: Pick<Trace, 'launcher' | 'settings'>, options: OutputOptions): RankMeeting | undefined {
    const place = launcherPlace(run);
    if (!place) return undefined;
    const { hostname: host, pid } = run.launcher;
    const times = { fromMs: Date.now(), toMs: Number.MAX_SAFE_INTEGER };
    return new RankMeeting(options, { ...place, host, pid, ...times, problems: [] });
  }

  /** Says that this rank runs. If it has a note already, the job that left it is over. */
  enter(): void {
    const { notes, own } = this;
    blaming(notes.folder, () => {
      const old = notes.get(own.rank, 'done');
      if (old) for (const note of notes.all('done')) if (arePeers(old, note)) notes.remove(note.rank, 'done');
      notes.put(own, 'running');
    });
  }

  /** Takes that back, for a program that did not start. */
  withdraw(): void {
    this.notes.remove(this.own.rank, 'running');
  }

  /**
   * Gives the notes to merge to the launcher that is the last to finish. If ranks are absent, it counts as running
   * while it merges, and then gets the notes again if one of them has turned up meanwhile.
   */
  async *arrive(capture: string | undefined, problems: readonly Problem[]): AsyncGenerator<Note[]> {
    const { notes } = this;
    const step = <T>(act: () => T): T => blaming(notes.folder, act);
    const told = capture ? { capture: relative(dirname(notes.folder), capture) } : { problems };
    const own = { ...this.own, toMs: Date.now(), ...told };
    this.own = own;
    step(() => notes.put(own, 'done'));
    for (let merged = 0; ; ) {
      const done = step(() => this.finished());
      if (!done || done.length <= merged) return;
      if (done.length >= this.expected) {
        if (step(() => notes.take(own.rank))) yield done;
        return;
      }
      if (Date.now() < own.fromMs + LATE_START_MS) {
        await setTimeout(POLL_MS);
        continue;
      }
      step(() => notes.move(own.rank, 'running'));
      try {
        if (step(() => this.isOutdated(done))) continue;
        yield done;
      } finally {
        step(() => notes.move(own.rank, 'done'));
      }
      merged = done.length;
    }
  }

  pathOf(capture: string): string {
    return join(dirname(this.notes.folder), capture);
  }

  /** The notes of this job's ranks, unless one of them still runs, or took the notes while we read them. */
  private finished(): Note[] | undefined {
    if (this.isAnyRunning()) return undefined;
    const done = this.done();
    return this.isAnyRunning() || !this.notes.get(this.own.rank, 'done') ? undefined : done;
  }

  /** Whether another rank turned up between the listing and our claim to merge it. That rank may be merging now. */
  private isOutdated(listed: readonly Note[]): boolean {
    const ranks = new Set(listed.map(({ rank }) => rank));
    return (
      this.isAnyRunning(ranks) ||
      this.done().some(({ rank }) => !ranks.has(rank)) ||
      this.isAnyRunning(ranks) ||
      !this.notes.get(this.own.rank, 'running')
    );
  }

  /** Callers ask before and after they list those that are done, since a rank can move either way meanwhile. */
  private isAnyRunning(except?: ReadonlySet<number>): boolean {
    const { notes, own } = this;
    // A launcher on another host counts as alive, since we cannot see whether it was killed.
    const isAlive = ({ host, pid }: Note): boolean => host !== own.host || processStatus(pid).groupId > 0;
    for (const note of notes.all('running'))
      if (!except?.has(note.rank) && arePeers(own, note) && isAlive(note)) return true;
    return false;
  }

  private done(): Note[] {
    return [...this.notes.all('done')].filter((note) => arePeers(this.own, note));
  }
}

export interface Merging {
  readonly lines: readonly string[];
  /** The problem of absent ranks, which no other launcher of the job will report. */
  readonly absent: readonly Problem[];
  /** The problems of the ranks that were merged. */
  readonly ofRanks: readonly Problem[];
}

/** Adds the merged files to `exported`. */
export async function mergeIfLast(
  meeting: RankMeeting,
  { trace, capture }: { readonly trace: Trace; readonly capture?: string },
  options: OutputOptions,
  exported: Exported,
  tmpFolder: string,
): Promise<Merging> {
  let merging: Merging = {
    ...NOTHING,
    lines: ['the last rank to finish merges all, if they share this folder'],
  };
  try {
    for await (const notes of meeting.arrive(capture, trace.problems)) {
      const captures = notes.flatMap(({ capture }) => (capture ? meeting.pathOf(capture) : []));
      const idle = notes.filter(({ capture }) => !capture);
      merging = captures.length > 0 ? await merge(captures, idle, options, exported, tmpFolder) : NOTHING;
    }
    return merging;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    exported.failures.push(`${error.message} To merge the ranks: rocprof-ts merge FOLDER`);
    return NOTHING;
  }
}

const NOTHING: Merging = { lines: [], absent: [], ofRanks: [] };

async function merge(
  captures: readonly string[],
  idle: readonly Note[],
  options: OutputOptions,
  exported: Exported,
  tmpFolder: string,
): Promise<Merging> {
  // The ranks' notes have told which captures are of this job, so none is taken for a leftover.
  const inputs = captures.map((path) => ({ format: 'capture' as const, paths: [path] }));
  const found = { inputs, otherJson: [], unusable: [], isOutdated: false, emptyRuns: [], notes: [] };
  const { trace: opened } = await (await import('../../formats/read')).openTraces(captures, tmpFolder, found);
  const trace = joinTraces(judgeJobs(partsOf(opened), idle, () => {}));
  const wanted = mergedDestination(options);
  const { files, failures, basis } = await (await import('../../formats/writing/merged')).exportMerged(
    trace,
    namesMerged(options)
      ? wanted
      : await (await import('../results/replacing')).freeForMerging(wanted, trace, options),
    { options, tmpFolder },
    progressBar(false),
  );
  writeRunFiles({ trace, options }, [], { ...exported, files });
  const ranks = new Set(
    processesWithRecords(trace).flatMap(({ environment }) => rankOf(environment)?.rank ?? []),
  );
  opened.close();
  exported.files.push(...files.filter((file) => !exported.files.includes(file)));
  exported.failures.push(...failures);
  return {
    lines: [`merged ${counted(ranks.size, 'rank')}: ${basis}`, ...deathLines(trace)],
    ofRanks: foldedProblems(trace).filter(({ kind }) => kind !== 'absent'),
    absent: trace.problems.filter(({ kind }) => kind === 'absent'),
  };
}
