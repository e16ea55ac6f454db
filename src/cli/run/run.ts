import { rmSync } from 'node:fs';
import { UserError } from '../../base/errors';
import { HeldFile } from '../../base/files/held-file';
import { isNeeded } from '../../formats/registry';
import { SOURCES } from '../../model/domains';
import { JOB_VARIABLES } from '../../model/job/job-id';
import { RANK_VARIABLES } from '../../model/job/rank';
import { identityWithoutSecrets } from '../../model/views/without-secrets';
import { kokkosEnvironment, tracingEnvironment } from '../../record/launch/environment';
import { launcherIdentity, starterOf, thisSystem } from '../../record/launch/identity';
import type { Started, Stub } from '../../record/launch/stub';
import type { Selection } from '../../record/modes';
import { Recording } from '../../record/recording';
import { lines, releaseStdout, say } from '../console';
import { ExitStatus } from '../exit-status';
import type { Config } from '../flags/config';
import { removeEarlierManifest } from '../results/manifest';
import { outputStream } from '../results/output-names';
import { variablesNamedIn } from '../results/placeholders';
import { selectionWarnings } from '../results/selection-lines';
import { Workspace } from '../results/workspace';
import { finish, finishingCommand, outputOf } from './finish';
import { HeadStart } from './head-start';
import { logEnvironment } from './log';
import type { RankMeeting } from './merge-ranks';
import { Packing } from './packing/packing';
import type { Session } from './session';

/** What tells a ROCm run and a job apart. The rest of an environment may hold secrets. */
const RECORDED_VARIABLES = [
  ...'ROCM_* ROCR_* HIP_* HSA_* AMD_* GPU_* CUDA_VISIBLE_DEVICES NCCL_* RCCL_* OMP_*'.split(' '),
  ...[...JOB_VARIABLES, 'LOCAL_RANK', 'LOCAL_WORLD_SIZE', ...RANK_VARIABLES],
];

/** Traces the program and writes its outputs. If the program failed, the stub ends as it did instead. */
export async function run(config: Config, stub: Stub): Promise<ExitStatus> {
  const { recording, held, session, meeting, program } = await start(config, stub);
  const recovery = `To write what was recorded: ${finishingCommand(recording.path, config, meeting)}`;
  const interrupted = lines(`the collector was interrupted or killed. ${recovery}`);
  stub.planCleanup(interrupted);
  if (session) session.onDrafts = (drafts) => stub.planCleanup(interrupted, drafts);
  const { launcher, launchedAtMs } = recording.launch;
  const { manifest } = config.reporting;
  if (manifest) removeEarlierManifest(manifest, { launcher, launchedAt: new Date(launchedAtMs) });
  if (!writesToStdout(config) && !stub.hasMoreLaunches) releaseStdout();
  const keepsCapture = outputOf(config, meeting).formats.has('capture');
  // Statistics need every row anyway.
  const printsCalls = config.output.formats.has('csv') && !config.output.stats;
  const packing = keepsCapture
    ? new Packing(held, recording.launch, recording.share, printsCalls)
    : undefined;
  const onlyGrows = !recording.maxBytes;
  if (onlyGrows) packing?.follow();
  const headStart = onlyGrows && recording.readable ? new HeadStart(held, recording.launch) : undefined;
  const ending = await program.ended;
  headStart?.stop();
  const lastSnapshots = session?.close();
  const end = recording.finish(program.pid, ending);
  await lastSnapshots;
  try {
    held.restore();
    if (end.ending)
      return (await finish({ recording, packing, headStart, meeting }, end, config, stub))
        ? ExitStatus.Success
        : ExitStatus.Unwritten;
    say(`the launcher was killed. ${recovery}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    stub.cancelCleanup();
    say(`error: ${error.message}`);
  } finally {
    headStart?.close();
    await packing?.close();
  }
  return ExitStatus.Unwritten;
}

/** Leaves nothing behind if the program does not start. */
async function start(
  config: Config,
  stub: Stub,
): Promise<{
  recording: Recording;
  held: HeldFile;
  session?: Session;
  meeting?: RankMeeting;
  program: Started;
}> {
  const {
    command,
    sources,
    ranks,
    rankVariables,
    output,
    reporting,
    recordEnvironment: keepsSecrets,
  } = config;
  const { name, maxCaptureBytes: maxBytes } = config.session;
  const named = variablesNamedIn(`${output.directory}/${output.file}/${reporting.manifest ?? ''}`);
  const variables = keepsSecrets ? ['*'] : [...RECORDED_VARIABLES, ...named, ...Object.values(rankVariables)];
  const identity = launcherIdentity(stub.pid, command, variables);
  const recorded = keepsSecrets ? identity : identityWithoutSecrets(identity);
  const launcher = { ...recorded, environment: { ...recorded.environment, ...rankVariables } };
  const workspace = new Workspace(output, launcher);
  let recording: Recording | undefined;
  let session: Session | undefined;
  let meeting: RankMeeting | undefined;
  try {
    const settings = {
      sources: [...sources],
      file: output.file,
      ranks,
      keepsSecrets,
      starter: starterOf(launcher),
    };
    const run = { launcher, settings, system: thisSystem() };
    meeting = output.merge ? (await import('./merge-ranks')).RankMeeting.of(run, output) : undefined;
    meeting?.enter();
    const selection = selectionOf(config);
    if (!reporting.quiet) say(...selectionWarnings(selection));
    recording = new Recording({
      folder: workspace.folder,
      outputFolder: workspace.outputFolder,
      run,
      selection,
      variables,
      maxBytes,
    });
    if (!reporting.quiet) say(...recording.overriddenLines(process.env), ...recording.shrunkLines());
    const held = new HeldFile(recording.path);
    if (name !== undefined)
      session = await (await import('./session')).Session.open(name, recording, held, config);
    const kokkos = sources.has('kokkos') ? kokkosEnvironment(process.env) : [];
    const edits = tracingEnvironment({ ...recording.environment, ...rankVariables }, config.preload, kokkos);
    logEnvironment(config, edits);
    const program = await stub.start(command, edits);
    return { recording, held, session, meeting, program };
  } catch (error) {
    await session?.close();
    meeting?.withdraw();
    recording?.finish();
    if (recording) rmSync(recording.path);
    workspace.removeIfUnused();
    throw error;
  }
}

function selectionOf({ sources, omptTables, choices, callStacks, output }: Config): Selection {
  const tables = SOURCES.filter(({ name }) => sources.has(name)).flatMap(({ tables }) => tables);
  return {
    tables: new Set([...omptTables, ...tables]),
    choices,
    callStacks,
    keepArguments: isNeeded('arguments', output),
    followStreams: isNeeded('streams', output),
    followRanges: output.kernelNames.rename,
  };
}

function writesToStdout({ output, reporting }: Config): boolean {
  return (
    outputStream(output) !== undefined ||
    output.summary.file === 'stdout' ||
    reporting.manifest === '/dev/stdout'
  );
}
