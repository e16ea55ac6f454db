// `rocprof-ts report`: where the time went, and what to do about it.
import type { Command } from 'commander';
import { runsOf } from '../../analysis/runs';
import { UserError } from '../../base/errors';
import { writeWholeFile } from '../../base/files/whole-file';
import { type Found, findInputs } from '../../formats/reading/inputs/find';
import { processesWithRecords } from '../../model/trace';
import { type Analysis, analyse } from '../../report/analyse';
import { deviceNamer, reportDocument } from '../../report/of-report';
import { NO_CHARTS } from '../../report/of-totals';
import { say } from '../console';
import { ExitStatus } from '../exit-status';
import { stepChoiceOf } from '../flags/cut-flags';
import { parsePath } from '../flags/flags';
import { INPUT_HELP, openForAnalysis, refuseOverwriting, tmpFolderOf } from './inputs';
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
  const found = await findInputs(command.args);
  const inputs = [...found.inputs, { format: 'csv', paths: found.totals ?? [] } as const];
  if (html) refuseOverwriting({ inputs }, [html], 'Give --html a name of its own.');
  const { report, charts } = await analysisOf(found, command);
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

async function analysisOf(found: Found, command: Command): Promise<Analysis> {
  const empty = (): UserError => new UserError(`${command.args.join(', ')} holds no records.`);
  if (found.totals?.length) {
    const [report] = await (await import('./totals')).reportsOfTotals(found, command, false);
    if (report.records === 0) throw empty();
    return { report, charts: () => NO_CHARTS };
  }
  const trace = await openForAnalysis(command.args, command, found);
  if (processesWithRecords(trace).length === 0) throw empty();
  const { html, json } = command.opts();
  const asked = { ...stepChoiceOf(command), curves: html !== undefined, series: json };
  return analyse(runsOf(trace), namingOf(command), tmpFolderOf(command), trace, asked);
}
