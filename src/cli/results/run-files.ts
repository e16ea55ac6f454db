// Leaves a run file beside the outputs of each prefix.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { UserError } from '../../base/errors';
import { writeWholeFile } from '../../base/files/whole-file';
import { groupBy } from '../../base/group-by';
import { memoized } from '../../base/memoized';
import type { OutputOptions } from '../../formats/output-options';
import type { Loose } from '../../formats/rocprofv3/loose';
import { runObject } from '../../formats/rocprofv3/run';
import { prefixOf } from '../../formats/rocprofv3/stem';
import {
  encodeRunFile,
  isUnchanged,
  type Leftover,
  prefixesUnder,
  RUN_FILE,
  RUN_FILE_VERSION,
  type RunFile,
  readRunFile,
  type Signature,
  sharesRun,
  signatureOf,
  type Who,
} from '../../formats/run-file/file';
import { absolutePrefix, folderOf, stemIn } from '../../formats/run-file/leftovers';
import type { Exported, Target } from '../../formats/write';
import { emptyProcess } from '../../model/empty-process';
import { startOf } from '../../model/job/clocks';
import { JOB_VARIABLES } from '../../model/job/job-id';
import { launcherPlace } from '../../model/job/jobs';
import { CHOSEN_VARIABLE, RANK_VARIABLES, rankOf } from '../../model/job/rank';
import { isChosenRank } from '../../model/job/rank-ranges';
import { runIdOf } from '../../model/job/run-id';
import { namesakeOf } from '../../model/job/workers';
import { partsOf, partWith } from '../../model/joined';
import { withFilters } from '../../model/outcome/filters';
import { isLeftOut, verdictOf } from '../../model/outcome/verdict';
import {
  type Identity,
  type Problem,
  type Process,
  processesWithRecords,
  type Trace,
} from '../../model/trace';
import { changedAt, type OutputLocks, STARTED_AT_MS } from './output-locks';
import { chosenName, isDefaultName, type OutputPattern, outputStream } from './output-names';
import { lockPrefixes } from './outputs';

/** Whose files were written, and how they came by their names. */
export interface Writer {
  readonly trace: Trace;
  readonly options: OutputOptions;
  /** `-d` and `-o`, unless the names were made from something else. */
  readonly chosen?: OutputPattern;
  /** Set if it is the run itself that writes, and not a command that reads saved traces. */
  readonly locks?: OutputLocks;
}

/** The files of one prefix. */
interface Group {
  readonly prefix: string;
  readonly paths: string[];
  /** Absent if they are a launcher's, or merged. */
  readonly process?: Process;
}

const TRACE_FILE = /(_trace\.csv|_results\.(capture|db|json))(\.gz)?$/;
const MAX_EARLIER_RUNS = 16;
const UNWRITTEN: Problem = { kind: 'cut', message: 'some of the CSV files could not be written.' };

/**
 * Writes the run files. A failure is added to `exported`, unless that has one already, which will have the same cause.
 */
export function writeRunFiles(writer: Writer, targets: readonly Target[], exported: Exported): void {
  const { trace, options, locks } = writer;
  if (outputStream(options) !== undefined) return;
  const chosen = writer.chosen && !isDefaultName(writer.chosen) ? writer.chosen : undefined;
  const groups = groupsOf(trace, targets, exported);
  // A run that wrote nothing still needs a run file in two cases: to mark an earlier run's files under its name as
  // outdated, and to show that its rank was not absent.
  const isRank = launcherPlace(trace) !== undefined && !isLeftOut(trace);
  // A task that was left out though its rank was chosen has workers. Its name then belongs to another task's worker.
  const isOthersName =
    isLeftOut(trace) && isChosenRank(rankOf(trace.launcher.environment)?.rank, trace.settings.ranks);
  if (groups.length === 0 && (chosen || isRank) && !isOthersName && locks)
    groups.push({ prefix: lockPrefixes([namesakeOf(trace)], trace, options, locks)[0], paths: [] });
  const searched = new Set<string>();
  const written = new Set(exported.files.map((path) => resolve(path)));
  // Thousands of processes may share a folder.
  const tracesOf = memoized((folder: string) => tracesIn(folder, written));
  try {
    for (const group of groups) {
      const { prefix, process, paths } = group;
      const part = process ? partWith(trace, process) : trace;
      const owner = process ?? part.launcher;
      const name = chosen && absolutePrefix(chosenName(chosen, owner, part.launchedAt));
      const runs = runIdsOf(part);
      const before = readRunFile(prefix);
      const isMore = before !== undefined && sharesRun(before, { runs });
      const files = {
        ...(isMore && unchanged(before.files, (ending) => prefix + ending)),
        ...signed(group),
      };
      const leftovers = before ? leftBy(before, prefix, isMore) : {};
      if (name && locks) {
        const place = `${folderOf(prefix)}/${name}`;
        // Of many ranks and processes, only the first looks at the files of the others.
        const isFirst = !searched.has(place) && !rankOf(trace.launcher.environment)?.rank;
        searched.add(place);
        const own = absolutePrefix(prefix);
        const others = isFirst ? prefixesUnder(name) : undefined;
        for (const path of unlisted(tracesOf(folderOf(own)), own, others))
          leftovers[basename(path)] ??= signatureOf(path) ?? { bytes: 0, checksum: 0 };
      }
      for (const ending of Object.keys(files)) delete leftovers[stemIn(prefix) + ending];
      const hasCsv = paths.some((path) => path.endsWith('_trace.csv'));
      const told = describe(
        withFilters(part, exported.filters),
        process,
        exported.failed?.has('csv') ? [UNWRITTEN] : [],
      );
      const file: RunFile = isMore
        ? { ...before, ...(hasCsv && told), runs: [...new Set([...before.runs, ...runs])], files, leftovers }
        : {
            version: RUN_FILE_VERSION,
            runs,
            ...(name && { name: relative(folderOf(prefix), `${name}_`).slice(0, -1) }),
            began_at_ms: Math.floor(locks ? trace.launchedAt.getTime() : STARTED_AT_MS),
            ended_at_ms: Date.now(),
            turn: before && sizeOf(before.launcher) === sizeOf(part.launcher) ? before.turn + 1 : 1,
            ...told,
            files,
            earlier_runs: before ? [...before.runs, ...before.earlier_runs].slice(0, MAX_EARLIER_RUNS) : [],
            leftovers,
          };
      writeWholeFile(prefix + RUN_FILE, encodeRunFile(file));
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (exported.failures.length === 0) exported.failures.push(error.message);
  }
}

/** rocprofv3's files have no id, so their first moment stands for one. */
export function runIdsOf(trace: Trace): string[] {
  return [...new Set(partsOf(trace).map((part) => runIdOf(part) ?? `at ${startOf(part)}`))];
}

function sizeOf({ environment }: Who): number | undefined {
  return rankOf(environment)?.size;
}

function groupsOf(trace: Trace, targets: readonly Target[], { files, filesOf }: Exported): Group[] {
  const groups = new Map<string, Group>();
  for (const { process, destination } of targets) {
    const [{ prefix }, paths] = [destination, [...(filesOf.get(process) ?? [])]];
    if (paths.length > 0) groups.set(prefix, { prefix, paths, process: trace.processes[process ?? -1] });
  }
  const ofProcesses = new Set([...filesOf.values()].flat());
  const processes = processesWithRecords(trace);
  // Captures and merged files belong to no target.
  for (const path of files.filter((it) => !ofProcesses.has(it))) {
    const [, prefix] = /^(.*)_results\.\w+$/s.exec(path) ?? [];
    if (prefix === undefined) continue;
    const process = processes.length === 1 ? processes[0] : undefined;
    const group = groups.get(prefix) ?? { prefix, paths: [], process };
    groups.set(prefix, group);
    group.paths.push(path);
  }
  return [...groups.values()];
}

function describe(
  part: Trace,
  process: Process | undefined,
  more: readonly Problem[],
): Pick<RunFile, 'launcher' | 'process' | 'ranks' | 'ended' | 'verdict' | 'run'> {
  const owner = process ?? emptyProcess(part.launcher);
  const { environment: _, ...run } = runObject(part, owner);
  const verdict = verdictOf({ ...part, problems: [...part.problems, ...more] });
  return {
    // A merged file is no rank's.
    launcher: whoIs(partsOf(part).length > 1 ? { ...part.launcher, environment: {} } : part.launcher),
    process: whoIs(owner),
    ranks: part.settings.ranks,
    ended: part.fate as unknown as Loose,
    verdict: verdict as unknown as Loose,
    run: run as Loose,
  };
}

/** The identity that a run file stores. It omits the command and most variables, which may hold secrets. */
function whoIs({ hostname, pid, environment }: Identity): Who {
  const chosen = Object.values(CHOSEN_VARIABLE).map((holder) => environment[holder]);
  const names = [...RANK_VARIABLES, ...JOB_VARIABLES, 'LOCAL_RANK', 'LOCAL_WORLD_SIZE', ...chosen];
  const kept = Object.entries(environment).filter(([name]) => names.includes(name));
  return { hostname, pid, environment: Object.fromEntries(kept) };
}

function signed({ prefix, paths }: Group): Record<string, Signature> {
  return Object.fromEntries(
    paths.flatMap((path) => {
      const [ending, signature] = [path.slice(prefix.length), signatureOf(path)];
      return signature && !ending.includes('/') ? [[ending, signature]] : [];
    }),
  );
}

function unchanged<T extends Signature>(
  known: Readonly<Record<string, T>>,
  pathOf: (key: string) => string,
): Record<string, T> {
  return Object.fromEntries(Object.entries(known).filter(([key, it]) => isUnchanged(pathOf(key), it)));
}

/** The files that the prefix's last run file lists and that still exist, except those of the same run. */
function leftBy({ files, leftovers }: RunFile, prefix: string, isSameRun: boolean): Record<string, Leftover> {
  const its = Object.entries(isSameRun ? {} : files).map(([ending, { bytes, checksum }]) => [
    stemIn(prefix) + ending,
    { bytes, checksum, ours: true },
  ]);
  return unchanged<Leftover>({ ...leftovers, ...Object.fromEntries(its) }, (name) =>
    join(folderOf(prefix), name),
  );
}

/** The paths of the traces in `folder`, but for `written`, by prefix. */
function tracesIn(folder: string, written: ReadonlySet<string>): Map<string, string[]> {
  try {
    const names = readdirSync(folder).filter((name) => TRACE_FILE.test(name));
    const paths = names.map((name) => join(folder, name)).filter((path) => !written.has(path));
    return groupBy(paths, prefixOf);
  } catch {
    // A folder that is missing or cannot be listed has no traces that a reader would find.
    return new Map();
  }
}

/** The `traces` from before this run, under `own` or under one of `others` that has no run file. */
function unlisted(traces: ReadonlyMap<string, string[]>, own: string, others: RegExp | undefined): string[] {
  const isOrphan = (prefix: string): boolean =>
    Boolean(others?.test(prefix)) && !existsSync(prefix + RUN_FILE);
  const prefixes = others ? [...traces.keys()].filter((it) => it === own || isOrphan(it)) : [own];
  return prefixes
    .flatMap((prefix) => traces.get(prefix) ?? [])
    .filter((path) => (changedAt(path) ?? Infinity) < STARTED_AT_MS);
}
