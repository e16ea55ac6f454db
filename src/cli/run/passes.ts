// A traced command line: one run, or one for each job of its input file.
import { extname } from 'node:path';
import { UserError } from '../../base/errors';
import { wantsSummary } from '../../formats/output-options';
import { commandWithoutSecrets } from '../../model/views/without-secrets';
import type { Stub } from '../../record/launch/stub';
import { print, say } from '../console';
import { ExitStatus } from '../exit-status';
import type { Config } from '../flags/config';
import { configOf, parseCommandLine, parseFlags, programOf } from '../flags/options';
import { switchVariable } from '../flags/variables';
import { outputStream } from '../results/output-names';
import { runSubcommand, type Subcommand, subcommandNamed } from '../subcommands';
import { logSettings } from './log';
import { run } from './run';

export async function runPasses(words: readonly string[], stub: Stub): Promise<number> {
  const parser = parseFlags(words);
  const { doctor, input } = parser.opts<{ doctor?: boolean; input?: string }>();
  if (doctor)
    return runSubcommand(subcommandNamed('doctor') as Subcommand, programOf(words).slice(0, 1), stub);
  const passes =
    input === undefined ? [configOf(parser, programOf(words), process.env)] : await passesOf(input, words);
  for (const config of passes) checkSomethingIsTraced(config);

  stub.expectLaunches(passes.filter(({ echo }) => !echo).length);
  for (const [index, config] of passes.entries()) {
    if (passes.length > 1 && !config.reporting.quiet) say(`pass ${index + 1} of ${passes.length}`);
    const command = config.recordEnvironment ? config.command : commandWithoutSecrets(config.command);
    logSettings({ ...config, command });
    if (config.echo) {
      print(`command: [${command.map(pythonString).join(', ')}]\n`);
      continue;
    }
    const status = await run(config, stub);
    if (status === ExitStatus.Success && stub.programSucceeded) continue;
    if (index + 1 < passes.length) say(`pass ${index + 1} failed, so the later ones were not run.`);
    return status;
  }
  return ExitStatus.Success;
}

/** The settings of each job. All are checked before the first runs. */
async function passesOf(input: string, words: readonly string[]): Promise<Config[]> {
  const { readJobs, applyJob } = await import('../flags/input/jobs');
  const jobs = readJobs(input);
  return jobs.map((job, index) => {
    const config = parseCommandLine(words, process.env, (parser) => applyJob(job, parser));
    return jobs.length > 1 ? asPass(config, `pass_${index + 1}`) : config;
  });
}

function asPass(config: Config, pass: string): Config {
  const { output, reporting } = config;
  const folder = output.directory === '.' ? pass : `${output.directory.replace(/\/$/, '')}/${pass}`;
  let { manifest } = reporting;
  if (manifest && !manifest.startsWith('/dev/')) {
    const extension = extname(manifest);
    manifest = `${manifest.slice(0, manifest.length - extension.length)}_${pass}${extension}`;
  }
  return {
    ...config,
    output: outputStream(output) === undefined ? { ...output, directory: folder } : output,
    reporting: { ...reporting, manifest },
  };
}

function checkSomethingIsTraced({ sources, output, reporting }: Config): void {
  if (sources.size > 0) return;
  const cause = 'every tracing flag is off';
  const cure = 'Turn one on, such as --hip-trace.';
  if (output.stats || wantsSummary(output.summary))
    throw new UserError(`${cause}, so there is nothing for statistics or a summary. ${cure}`);
  if (switchVariable(process.env, 'ROCPROFILER_CI'))
    throw new UserError(`${cause}, which ROCPROFILER_CI makes an error. ${cure}`);
  if (!reporting.quiet) say(`Warning: ${cause}, so nothing will be traced.`);
}

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** As Python's repr, with which rocprofv3 echoes. */
function pythonString(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(
    /[\\\p{Cc}]/gu,
    (character) => ESCAPES[character] ?? `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}
