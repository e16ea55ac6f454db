// `rocprof-ts query`: read-only SQL over the rocpd views of any trace.
import { existsSync, rmSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { ByteWriter } from '../../base/bytes/byte-writer';
import { UserError } from '../../base/errors';
import { draftPrefix, temporaryIn } from '../../base/files/draft';
import { type Found, findInputs } from '../../formats/reading/inputs/find';
import { withJobs } from '../../formats/reading/inputs/jobs';
import { withDatabase } from '../../formats/rocpd/open';
import { asksForOwnViews, query, runsIn } from '../../formats/rocpd/query';
import { requireBoundedViews } from '../../formats/rocpd/view-limits';
import { exportMerged } from '../../formats/writing/merged';
import { foldedProblems } from '../../model/job/first-death';
import { joinTraces } from '../../model/joined';
import { omissionLines, verdictOf } from '../../model/outcome/verdict';
import { processesWithRecords, type Trace } from '../../model/trace';
import type { Stub } from '../../record/launch/stub';
import { say } from '../console';
import { ExitStatus } from '../exit-status';
import { addCutFlags, cutOf } from '../flags/cut-flags';
import { plainOptions } from '../flags/output-flags';
import { deathLines, problemLines } from '../results/closing-lines';
import { progressBar } from '../results/progress';
import { INPUT_HELP, openInputs, tmpDirOption, tmpFolderOf } from './inputs';
import { csvRows, jsonRows, tableRows } from './query-rows';
import { toStdout } from './view-flags';

/**
 * From this many processes on, the heap is shrunk first. SQLite takes 50 KB for the definitions of each one's tables.
 */
const MANY_PROCESSES = 1000;

export function define(command: Command): Command {
  command
    .usage('INPUT SQL [options]')
    .description("Runs read-only SQL over a trace's rocpd views, such as kernels, regions and memory_copies.")
    .argument('<INPUT>', INPUT_HELP)
    .argument('<SQL>', 'one query, as in "SELECT * FROM top_kernels"')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .option('--json', 'print an array of objects')
    .addOption(tmpDirOption());
  return addCutFlags(command);
}

export async function act(command: Command, stub: Stub): Promise<ExitStatus> {
  const [path, sql] = command.args;
  const { csv, json } = command.opts();
  const print = (database: string): void =>
    withDatabase(database, (sqlite) => {
      const texts = (csv ? csvRows : json ? jsonRows : tableRows)(query(sqlite, sql));
      const out = new ByteWriter(1, 'to stdout');
      toStdout(() => {
        for (const text of texts) out.text(text);
        out.flush();
      });
    });
  const found = await findInputs([path]);
  const [first] = found.inputs;
  const isDatabase = found.inputs.length === 1 && found.unusable.length === 0 && first.format === 'rocpd';
  if (
    isDatabase &&
    !cutOf(command) &&
    !withDatabase(first.paths[0], (sqlite) => asksForOwnViews(sqlite, sql))
  ) {
    const notes = [...found.notes];
    const runs = await withJobs(withDatabase(first.paths[0], runsIn), [path], found.emptyRuns, (it) =>
      notes.push(it),
    );
    say(...notes.map((note) => `note: ${note}`));
    if (runs.length > 0) sayVerdict(joinTraces(runs));
    withDatabase(first.paths[0], (sqlite) => requireBoundedViews(sqlite, first.paths[0], sql));
    print(first.paths[0]);
  } else await withTemporaryDatabase(found, command, stub, print);
  return ExitStatus.Success;
}

function sayVerdict(trace: Trace): void {
  say(...omissionLines(verdictOf(trace)), ...deathLines(trace), ...problemLines(foldedProblems(trace)));
}

async function withTemporaryDatabase(
  found: Found,
  command: Command,
  stub: Stub,
  use: (database: string) => void,
): Promise<void> {
  const tmpFolder = tmpFolderOf(command);
  const prefix = temporaryIn(tmpFolder);
  const database = `${prefix}_results.db`;
  stub.planCleanup('', [draftPrefix(tmpFolder)]);
  try {
    const processes = await writeDatabase(found, command, prefix);
    if (processes > MANY_PROCESSES) await (await import('../../base/heap')).shrinkHeap();
    use(database);
  } finally {
    // `force` would still throw if the folder is a file.
    if (existsSync(database)) rmSync(database);
    stub.cancelCleanup();
  }
}

/** Returns how many processes the trace has. Nothing keeps the trace itself alive afterwards. */
async function writeDatabase(found: Found, command: Command, prefix: string): Promise<number> {
  const [path, sql] = command.args;
  const { trace } = await openInputs([path], command, found, { graphs: true });
  if (processesWithRecords(trace).length === 0) throw new UserError(`${path} holds no records.`);
  sayVerdict(trace);
  const tmpFolder = tmpFolderOf(command);
  const plan = { options: { ...plainOptions(['rocpd']), query: sql }, tmpFolder };
  const destination = { directory: tmpFolder, file: '', prefix };
  const { failures } = await exportMerged(trace, destination, plan, progressBar(true));
  if (failures.length > 0) throw new UserError(`${failures[0]}. --tmp-dir chooses another folder.`);
  return trace.processes.length;
}
