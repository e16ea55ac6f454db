// `rocprof-ts merge`: joins processes, ranks and hosts in one file.
import type { Command } from 'commander';
import { UserError } from '../../base/errors';
import { MERGED_FORMATS } from '../../formats/registry';
import { processesWithRecords } from '../../model/trace';
import type { Stub } from '../../record/launch/stub';
import type { ExitStatus } from '../exit-status';
import { addCutFlags } from '../flags/cut-flags';
import { addFileFlags, outputOptions } from '../flags/output-flags';
import { addReportingFlags } from '../flags/reporting-flags';
import { writeFromSaved } from './convert';
import { INPUT_HELP, openInputs } from './inputs';

const DEFAULTS = { directory: '.', file: 'merged', formats: ['pftrace'] } as const;

export function define(command: Command): Command {
  command
    .usage('INPUT... [options]')
    .description('Joins processes, ranks and hosts in one file, on one clock.')
    .argument('<INPUT...>', INPUT_HELP);
  const swallowed = 'Put the inputs first: rocprof-ts merge DIR -f pftrace';
  const wording = {
    directory: 'the working folder',
    file: DEFAULTS.file,
    formats: DEFAULTS.formats.join(),
    swallowed,
  };
  return addReportingFlags(addCutFlags(addFileFlags(command, wording, MERGED_FORMATS)));
}

export async function act(parser: Command, stub: Stub): Promise<ExitStatus> {
  const opened = await openInputs(parser.args, parser);
  if (processesWithRecords(opened.trace).length === 0)
    throw new UserError(`${parser.args.join(', ')} holds no records.`);
  return writeFromSaved(opened, { ...outputOptions(parser, DEFAULTS), merge: true }, parser, stub);
}
