import { rmSync } from 'node:fs';
import type { EndBlock } from '../capture/metadata';
import { openCapture } from '../capture/open';
import { Recording } from '../capture/recording';
import { UserError } from '../errors';
import { HeldFile } from '../io/held-file';
import { tracingEnvironment } from '../launch/environment';
import { launcherIdentity } from '../launch/identity';
import { Stub } from '../launch/stub';
import { RANK_VARIABLES } from '../model/rank';
import { closingLines } from './closing-lines';
import type { Config } from './config';
import { say } from './console';
import { ExitStatus } from './exit-status';
import { exportTrace, settleCapture } from './export';
import { variablesNamedIn } from './placeholders';
import { SOURCES } from './tracing-flags';
import { Workspace } from './workspace';

/** What tells a ROCm run and a job apart. The rest of an environment may hold secrets. */
const RECORDED_VARIABLES = [
  ...[
    'ROCM_*',
    'ROCR_*',
    'HIP_*',
    'HSA_*',
    'AMD_*',
    'GPU_*',
    'CUDA_VISIBLE_DEVICES',
    'NCCL_*',
    'RCCL_*',
    'OMP_*',
  ],
  ...['SLURM_JOB_ID', 'SLURM_STEP_ID', 'LOCAL_RANK', ...RANK_VARIABLES],
];

/** Traces the program and writes its outputs. Returns the exit status. */
export async function run(config: Config): Promise<number> {
  const { capture, end } = await record(config);
  const written = writeOutputs(capture, end, config);
  if (!end.ending) return ExitStatus.Failure;
  // After a signal, the stub ends by that signal whatever we return.
  const status = 'status' in end.ending ? end.ending.status : 128 + end.ending.signal;
  return status === 0 && !written ? ExitStatus.Unwritten : status;
}

/** Returns whether all were written. No failure here may hide how the program ended. */
function writeOutputs(capture: HeldFile, end: EndBlock, config: Config): boolean {
  try {
    capture.restore();
    if (!end.ending) {
      say(`the launcher was killed. What was recorded until then is in ${capture.path}`);
      return false;
    }
    const trace = openCapture(capture.path, end);
    const exported = exportTrace(trace, config.output);
    const kept = settleCapture(capture.path, trace, config.output, exported);
    if (!config.output.quiet) say(...closingLines(trace, exported, config, end.ending));
    say(...exported.failures.map((failure) => `error: ${failure}`));
    if (kept) say(`the records are kept in ${kept}`);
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
  const variables = [...RECORDED_VARIABLES, ...variablesNamedIn(`${output.directory}/${output.file}`)];
  const launcher = launcherIdentity(stub.pid, command, variables);
  const workspace = new Workspace(config, launcher);
  let recording: Recording | undefined;
  try {
    recording = new Recording({
      folder: workspace.folder,
      launcher,
      selection: {
        tables: new Set([...sources].flatMap((source) => SOURCES[source].tables)),
        keepArguments: output.formats.has('capture'),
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
