// Runs native/probe under the tracer, so that the doctor's answers are the tracer's own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { catalog } from '../api/catalog';
import { CaptureFile } from '../capture/capture-file';
import { BlockType } from '../capture/layout';
import { OperationTable } from '../capture/operation-table';
import type { LoadedLibrary } from '../capture/process-facts';
import { ProcessIndex } from '../capture/process-index';
import { Recording } from '../capture/recording';
import { causeOf, UserError } from '../errors';
import { edited, tracingEnvironment } from '../launch/environment';
import { launcherIdentity } from '../launch/identity';
import { thisSystem } from '../launch/system';
import { PROBE } from '../paths';

const PATIENCE_MS = 60_000;

type Key = 'driverErrno' | 'loadError' | 'hipVersion' | 'hsaPath' | 'hsaStatus' | 'gpus' | 'finished';

export interface Probed {
  /** What the probe printed. */
  readonly said: Partial<Record<Key, string>>;
  /** What the tracer reported. */
  readonly libraries: readonly LoadedLibrary[];
  /** How the probe ended. */
  readonly ending: string;
}

/** Without a library, it only tries the driver. Throws a `UserError` if no collector can start. */
export function probe(library: string | undefined, environment: NodeJS.ProcessEnv): Probed {
  const folder = newFolder();
  try {
    const recording = record(folder);
    const { stdout, signal, status, error } = spawnSync(PROBE, library ? [library] : [], {
      env: edited(environment, tracingEnvironment(recording.environment, [])),
      encoding: 'utf8',
      timeout: PATIENCE_MS,
      killSignal: 'SIGKILL',
    });
    recording.finish();
    const pairs = [...(stdout ?? '').matchAll(/^(\w+) (.*)$/gm)].map(([, key, value]) => [key, value]);
    const ending = error ? causeOf(error) : (signal ?? `status ${status}`);
    return { said: Object.fromEntries(pairs), libraries: librariesIn(recording), ending };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function newFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'rocprof-ts-doctor-'));
  } catch (error) {
    throw new UserError(`cannot write in ${tmpdir()}: ${causeOf(error)}. Set TMPDIR to another folder.`);
  }
}

function record(folder: string): Recording {
  const tables = new Set(catalog().map(({ table }) => table));
  return new Recording({
    folder,
    run: {
      launcher: launcherIdentity(process.pid, [PROBE], []),
      settings: { sources: [], file: '', ranks: [] },
      system: thisSystem(),
    },
    selection: { tables, keepArguments: false, followStreams: false, followRanges: false },
    variables: [],
  });
}

function librariesIn({ path, launch }: Recording): LoadedLibrary[] {
  const index = new ProcessIndex(launch.launcher, new OperationTable(launch.operations));
  const file = new CaptureFile(path);
  for (const block of file.blocks()) if (block.type === BlockType.Records) index.addRecords(block);
  file.close();
  return index.facts.libraries;
}
