// Runs native/probe under the tracer, so that the doctor's answers are the tracer's own.

import { causeOf } from '../../base/errors';
import { PROBE } from '../../base/paths';
import { CaptureBytes } from '../../capture/header';
import type { LoadedLibrary } from '../../capture/journal/facts/process-facts';
import { Journal } from '../../capture/journal/journal';
import type { LaunchBlock } from '../../capture/metadata';
import { catalog } from '../../model/catalog/catalog';
import { edited, tracingEnvironment } from '../../record/launch/environment';
import { withScratchRecording } from '../../record/launch/scratch-recording';
import { runToEnd } from './search';

type Key =
  'driver' | 'driverErrno' | 'loadError' | 'hipVersion' | 'hsaPath' | 'hsaStatus' | 'gpus' | 'finished';

export interface Probed {
  /** What the probe printed. */
  readonly said: Partial<Record<Key, string>>;
  /** What the tracer reported. */
  readonly libraries: readonly LoadedLibrary[];
  /** How the probe ended. */
  readonly ending: string;
}

/** Loads `library` under the tracer, or only tries the driver. Throws a `UserError` if no collector can start. */
export function probe(library: string | undefined, environment: NodeJS.ProcessEnv, loader?: string): Probed {
  const command = [loader, PROBE, library].filter((word) => word !== undefined);
  const tables = new Set(catalog().map(({ table }) => table));
  const selection = { tables, keepArguments: false, followStreams: false, followRanges: false };
  return withScratchRecording([PROBE], selection, (recording) => {
    const env = edited(environment, tracingEnvironment(recording.environment, []));
    const { stdout, signal, exitCode, cause } = runToEnd(command, env);
    recording.finish();
    const pairs = [...(stdout ?? '').matchAll(/^(\w+) (.*)$/gm)].map(([, key, value]) => [key, value]);
    const ending = cause ? causeOf(cause) : (signal ?? `status ${exitCode}`);
    return {
      said: Object.fromEntries(pairs),
      libraries: librariesIn(recording.path, recording.launch),
      ending,
    };
  });
}

export function librariesIn(path: string, launch?: LaunchBlock): LoadedLibrary[] {
  const journal = new Journal(new CaptureBytes(path), { launch });
  journal.finish().close();
  return [...journal.processes.values()].flatMap(({ facts }) => facts.libraries);
}
