// `rocprof-ts query`: read-only SQL over the rocpd views of any trace.
import { rmSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { ByteWriter } from '../../base/bytes/byte-writer';
import { UserError } from '../../base/errors';
import { draftPrefix, temporaryIn } from '../../base/files/draft';
import { type Found, findInputs } from '../../formats/reading/find';
import { withDatabase } from '../../formats/rocpd/open';
import { problemsIn, query } from '../../formats/rocpd/query';
import { boundGarbage } from '../../formats/write';
import { exportMerged } from '../../formats/writing/merged';
import { processesWithRecords } from '../../model/trace';
import type { Stub } from '../../record/launch/stub';
import { say } from '../console';
import { ExitStatus } from '../exit-status';
import { plainOptions } from '../flags/output-flags';
import { problemLines } from '../results/closing-lines';
import { progressBar } from '../results/progress';
import { INPUT_HELP, openInputs, tmpDirOption, tmpFolderOf } from './inputs';
import { csvRows, jsonRows, tableRows } from './query-rows';
import { toStdout } from './view-flags';

export function define(command: Command): Command {
  return command
    .usage('INPUT SQL [options]')
    .description("Runs read-only SQL over a trace's rocpd views, such as kernels, regions and memory_copies.")
    .argument('<INPUT>', INPUT_HELP)
    .argument('<SQL>', 'one query, as in "SELECT * FROM top_kernels"')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .option('--json', 'print an array of objects')
    .addOption(tmpDirOption());
}

export async function act(command: Command, stub: Stub): Promise<ExitStatus> {
  const [path, sql] = command.args;
  const { csv, json } = command.opts();
  const print = (database: string): void =>
    withDatabase(database, (sqlite) => {
      const texts = (csv ? csvRows : json ? jsonRows : tableRows)(query(sqlite, sql));
      say(...problemLines(problemsIn(sqlite)));
      const out = new ByteWriter(1, 'to stdout');
      toStdout(() => {
        for (const text of texts) out.text(text);
        out.flush();
      });
    });
  const found = await findInputs([path]);
  const [first] = found.inputs;
  if (found.inputs.length === 1 && first.format === 'rocpd') print(first.paths[0]);
  else await withTemporaryDatabase(found, command, stub, print);
  return ExitStatus.Success;
}

async function withTemporaryDatabase(
  found: Found,
  command: Command,
  stub: Stub,
  use: (database: string) => void,
): Promise<void> {
  const [path, sql] = command.args;
  const { trace } = await openInputs([path], command, found);
  if (processesWithRecords(trace).length === 0) throw new UserError(`${path} holds no records.`);
  await boundGarbage(trace);
  const tmpFolder = tmpFolderOf(command);
  const prefix = temporaryIn(tmpFolder);
  stub.planCleanup('', [draftPrefix(tmpFolder)]);
  try {
    const plan = { options: { ...plainOptions(['rocpd']), query: sql }, tmpFolder };
    const { files, failures } = await exportMerged(
      trace,
      { directory: tmpFolder, file: '', prefix },
      plan,
      progressBar(true),
    );
    if (failures.length > 0) throw new UserError(`${failures[0]}. --tmp-dir chooses another folder.`);
    use(files[0]);
  } finally {
    rmSync(`${prefix}_results.db`, { force: true });
    stub.cancelCleanup();
  }
}
