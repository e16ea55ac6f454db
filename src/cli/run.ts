import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { EndBlock } from '../capture/metadata';
import { openCapture } from '../capture/open';
import { Recording } from '../capture/recording';
import { UserError } from '../errors';
import type { Format } from '../formats/options';
import { HeldFile } from '../io/held-file';
import { tracingEnvironment } from '../launch/environment';
import { launcherIdentity } from '../launch/identity';
import { Stub } from '../launch/stub';
import { thisSystem } from '../launch/system';
import { RANK_VARIABLES } from '../model/rank';
import { resultLines, whyNoTrace } from './closing-lines';
import type { Config } from './config';
import { say } from './console';
import { ExitStatus } from './exit-status';
import { settleCapture } from './keep-capture';
import { convertCommand } from './output-flags';
import { writeOutputs } from './outputs';
import { variablesNamedIn } from './placeholders';
import { SOURCES } from './tracing-flags';
import { Workspace } from './workspace';

/** What tells a ROCm run and a job apart. The rest of an environment may hold secrets. */
const RECORDED_VARIABLES = [
  ...'ROCM_* ROCR_* HIP_* HSA_* AMD_* GPU_* CUDA_VISIBLE_DEVICES NCCL_* RCCL_* OMP_*'.split(' '),
  ...['SLURM_JOB_ID', 'SLURM_STEP_ID', 'LOCAL_RANK', ...RANK_VARIABLES],
];

const SUGGESTED_FORMATS: readonly Format[] = ['pftrace', 'json', 'otf2', 'rocpd'];

/** Traces the program and writes its outputs. Returns the exit status. */
export async function run(config: Config): Promise<number> {
  const { capture, end } = await record(config);
  const written = await finish(capture, end, config);
  if (!end.ending) return ExitStatus.Failure;
  // After a signal, the stub ends by that signal whatever we return.
  const status = 'status' in end.ending ? end.ending.status : 128 + end.ending.signal;
  return status === 0 && !written ? ExitStatus.Unwritten : status;
}

/** Returns whether all were written. No failure here may hide how the program ended. */
async function finish(capture: HeldFile, end: EndBlock, config: Config): Promise<boolean> {
  const { output, quiet } = config;
  const { path } = capture;
  const { ending } = end;
  const asked = [...output.formats].filter((format) => format !== 'capture');
  try {
    capture.restore();
    if (!ending) {
      say(`the launcher was killed. To write what was recorded: ${convertCommand(path, asked, output)}`);
      return false;
    }
    const trace = openCapture(path, end);
    const exported = await writeOutputs(trace, { path, end }, output, { tmpFolder: dirname(path), quiet });
    const kept = settleCapture(path, trace, output, exported);
    if (!quiet) say(...resultLines(trace, exported, () => whyNoTrace(trace, config, ending)));
    say(...exported.failures.map((failure) => `error: ${failure}`));
    const others = SUGGESTED_FORMATS.filter((format) => !output.formats.has(format));
    if (kept && exported.failures.length > 0) {
      say(`the records are kept. To finish: ${convertCommand(kept, asked, output)}`);
    } else if (kept && !quiet && others.length > 0) {
      say(`for other formats: ${convertCommand(kept, others, { ...output, stats: false })}`);
    }
    return exported.failures.length === 0;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    say(`error: ${error.message}`);
    return false;
  }
}

async function record(config: Config): Promise<{ capture: HeldFile; end: EndBlock }> {
  const { command, sources, output } = config;
  const stub = new Stub();
  const variables = config.recordEnvironment
    ? ['*']
    : [...RECORDED_VARIABLES, ...variablesNamedIn(`${output.directory}/${output.file}`)];
  const launcher = launcherIdentity(stub.pid, command, variables);
  const workspace = new Workspace(output, launcher);
  const shows = (formats: readonly Format[]): boolean => formats.some((format) => output.formats.has(format));
  let recording: Recording | undefined;
  try {
    recording = new Recording({
      folder: workspace.folder,
      run: { launcher, settings: { sources: [...sources], file: output.file }, system: thisSystem() },
      selection: {
        tables: new Set([...sources].flatMap((source) => SOURCES[source].tables)),
        keepArguments: shows(['capture', 'json', 'rocpd', 'chrome']),
        followStreams: shows(['capture', 'json', 'pftrace']),
        followRanges: output.kernelNames.rename,
      },
      variables,
    });
    const capture = new HeldFile(recording.path);
    const program = await stub.start(command, tracingEnvironment(recording.environment));
    return { capture, end: recording.finish(await program.ended) };
  } catch (error) {
    recording?.finish();
    if (recording) rmSync(recording.path);
    workspace.removeIfUnused();
    throw error;
  }
}
