import { existsSync, realpathSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { causeOf, UserError } from '../../base/errors';
import { readOrEmpty } from '../../base/procfs';
import { printable } from '../../base/text/text';
import { findSymbolizers, SYMBOLIZER_CURE } from '../../capture/symbols/symbolizers';
import { edited } from '../../record/launch/environment';
import { loaderOf, locate, whyNotRunnable, whyNotTraceable } from '../../record/launch/program';
import type { Stub } from '../../record/launch/stub';
import { print } from '../console';
import { type Probed, probe } from '../doctor/probe';
import { type Diagnosis, type Examined, examine, fault, good } from '../doctor/runtime';
import { type Candidate, installedRuntimes, runtimesOf } from '../doctor/search';
import { ExitStatus } from '../exit-status';

const NONE_FOUND = "no HIP or HSA runtime. Name a program or a runtime's file, or set ROCM_PATH.";

const allOk = (diagnoses: readonly Diagnosis[]): boolean => diagnoses.every(({ ok }) => ok);

export function define(command: Command): Command {
  return command
    .description(
      'Says which runtimes there are, how each would be hooked, and whether a run could be traced.',
    )
    .argument('[PROGRAM]', 'a program or library whose own runtimes to check; it is not run');
}

/** `rocprof-ts doctor`: says whether a run could be traced, and what stands in the way. */
export function act({ args: [program] }: Command, stub: Stub): ExitStatus {
  const environment = stub.environment();
  const { own, diagnoses } =
    program === undefined ? { own: [], diagnoses: [] } : examineProgram(program, environment);
  const machine = examineMachine(environment, own);
  report('Machine', machine);
  if (diagnoses.length > 0) report('Program', diagnoses);

  // A program needs all of its own runtimes. Of those that are merely installed, one will do.
  const ownAreOk = examineAll(own, withFoldersOf(own, environment)).every(({ diagnoses }) =>
    allOk(diagnoses),
  );
  const hasRuntime = own.some(drivesGpu) || (allOk(diagnoses) && oneInstalledWorks(environment));
  const traceable = allOk([...machine, ...diagnoses]) && ownAreOk && hasRuntime;
  print(traceable ? 'A run could be traced.\n' : 'A run could not be traced in full.\n');
  return traceable ? ExitStatus.Success : ExitStatus.Failure;
}

function drivesGpu({ name }: Candidate): boolean {
  return name !== 'roctx';
}

function oneInstalledWorks(environment: NodeJS.ProcessEnv): boolean {
  const runtimes = examineAll(installedRuntimes(environment), environment).filter(drivesGpu);
  if (runtimes.length === 0) report('Runtimes', [fault(NONE_FOUND)]);
  return runtimes.some(({ diagnoses }) => allOk(diagnoses));
}

/** A program's RPATH also serves its runtimes' dependencies, and the probe has none. */
function withFoldersOf(own: readonly Candidate[], environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const value = own.map(({ path }) => dirname(path)).join(':');
  return edited(environment, [{ how: 'append', name: 'LD_LIBRARY_PATH', value }]);
}

/** An HSA that comes with a HIP is reported with it. */
function examineAll(candidates: readonly Candidate[], environment: NodeJS.ProcessEnv): Examined[] {
  const examined: Examined[] = [];
  for (const candidate of candidates) {
    if (examined.some(({ files }) => files.includes(realpathSync(candidate.path)))) continue;
    const runtime = examine(candidate, environment);
    report(`${runtime.name} from ${runtime.origin}`, runtime.diagnoses);
    examined.push(runtime);
  }
  return examined;
}

function report(heading: string, diagnoses: readonly Diagnosis[]): void {
  const lines = diagnoses.map(({ ok, text }) => `  ${ok ? 'ok    ' : 'FAULT '} ${text}`);
  print(`${[heading, ...lines].map(printable).join('\n')}\n\n`);
}

/** What every run needs, whatever its runtime. */
function examineMachine(environment: NodeJS.ProcessEnv, runtimes: readonly Candidate[]): Diagnosis[] {
  // The probe starts a collector, and throws if that fails. So shared memory works if it returns.
  return [
    driver(probe(undefined, environment)),
    good('shared memory: a collector can start'),
    clock(),
    symbolizer(environment, runtimes),
  ];
}

function driver({ said: { driver: device, driverErrno }, ending }: Probed): Diagnosis {
  if (!driverErrno)
    return fault(
      `a program does not start with the tracer (${ending}). Check LD_PRELOAD, or reinstall rocprof-ts.`,
    );
  const errno = Number(driverErrno);
  if (errno === 0) return good(`driver: ${device} opens`);
  const cure =
    errno === constants.errno.EACCES
      ? 'Join the group that owns it, usually render, and log in again.'
      : 'Load the amdgpu module. Give a container --device /dev/kfd --device /dev/dri, or on WSL 2 --device /dev/dxg.';
  return fault(`driver: cannot open ${device}: ${causeOf(errno)}. ${cure}`);
}

/** Only call stacks need one, so its lack is no fault. */
function symbolizer(environment: NodeJS.ProcessEnv, runtimes: readonly Candidate[]): Diagnosis {
  const [tool] = findSymbolizers(
    runtimes.map(({ path }) => path),
    environment,
  );
  return good(`symbolizer: ${tool ?? `none, so call stacks get no lines of C++. ${SYMBOLIZER_CURE}`}`);
}

function clock(): Diagnosis {
  const source = readOrEmpty('/sys/devices/system/clocksource/clocksource0/current_clocksource').trim();
  if (source === 'tsc') return good('clock source: tsc');
  return good(
    `clock source: ${source || 'unknown'}. Times are right, but a traced call costs more than with tsc.`,
  );
}

/** Reads a program or library. It is not run. */
function examineProgram(
  program: string,
  environment: NodeJS.ProcessEnv,
): { own: Candidate[]; diagnoses: Diagnosis[] } {
  const path = locate(program) ?? (existsSync(program) ? `./${program}` : undefined);
  if (!path || !statSync(path).isFile())
    throw new UserError(whyNotRunnable(program, constants.errno.ENOEXEC));
  const obstacle = /\.so\b[^/]*$/.test(path) ? undefined : whyNotTraceable(path);
  if (obstacle) return { own: [], diagnoses: [fault(obstacle)] };
  const { own, missing } = runtimesOf(path, environment);
  const diagnoses = missing.map((library) =>
    fault(`${path} needs ${library}, which the loader does not find. Add its folder to LD_LIBRARY_PATH.`),
  );
  if (own.length + missing.length === 0)
    diagnoses.push(good(`${path} is linked to no runtime. It may load one of those below.`));
  return { own: own.map((runtime) => ({ ...runtime, loader: loaderOf(path) })), diagnoses };
}
