// `rocprof-ts report`: where the time went, and what to do about it.
import type { Command } from 'commander';
import { runsOf } from '../../analysis/runs';
import { UserError } from '../../base/errors';
import { writeWholeFile } from '../../base/files/whole-file';
import { processesWithRecords } from '../../model/trace';
import { analyse } from '../../report/analyse';
import { deviceNamer, reportDocument } from '../../report/of-report';
import { say } from '../console';
import { ExitStatus } from '../exit-status';
import { parsePath } from '../flags/flags';
import { INPUT_HELP, openInputs, REPORT_NEEDS, refuseOverwriting, tmpFolderOf } from './inputs';
import { addViewFlags, namingOf, printView } from './view-flags';

const ROWS_IN_PAGE = 1000;

export function define(command: Command): Command {
  command
    .usage('INPUT... [options]')
    .description('Says where the time went, and what to do about it.')
    .argument('<INPUT...>', INPUT_HELP)
    .option('--html <file>', 'also write a page with charts, which works offline', parsePath);
  return addViewFlags(command);
}

export async function act(command: Command): Promise<ExitStatus> {
  const { html, top } = command.opts<{ html?: string; top?: number }>();
  const opened = await openInputs(command.args, command, undefined, REPORT_NEEDS);
  const { trace } = opened;
  if (processesWithRecords(trace).length === 0)
    throw new UserError(`${command.args.join(', ')} holds no records.`);
  if (html) refuseOverwriting(opened, [html], 'Give --html a name of its own.');
  const { report, charts } = analyse(runsOf(trace), namingOf(command), tmpFolderOf(command), trace);
  printView(command, report, (rows) => reportDocument(report, rows));
  if (html) {
    const { htmlPage } = await import('../../report/html');
    writeWholeFile(
      html,
      htmlPage(reportDocument(report, top ?? ROWS_IN_PAGE), charts(), deviceNamer(report)),
    );
    say(`Opened result file: ${html}`);
  }
  return ExitStatus.Success;
}
