// Runs native/probe under the tracer, so that the doctor's answers are the tracer's own.

import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { causeOf } from '../../base/errors';
import { PROBE } from '../../base/paths';
import { CaptureFile } from '../../capture/journal/capture-file';
import { Clock } from '../../capture/journal/clock';
import { BlockType } from '../../capture/journal/layout';
import { OperationTable } from '../../capture/journal/operation-table';
import type { LoadedLibrary } from '../../capture/journal/process-facts';
import { ProcessIndex } from '../../capture/journal/process-index';
import { catalog } from '../../model/catalog/catalog';
import { edited, tracingEnvironment } from '../../record/launch/environment';
import { withScratchRecording } from '../../record/launch/scratch-recording';
import type { Recording } from '../../record/recording';
import { BlockFile } from '../../store/blocks';

const PATIENCE_MS = 60_000;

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

/** Without a library, it only tries the driver. Throws a `UserError` if no collector can start. */
export function probe(library: string | undefined, environment: NodeJS.ProcessEnv, loader?: string): Probed {
  const [program, ...words] = [loader, PROBE, library].filter((word) => word !== undefined);
  const tables = new Set(catalog().map(({ table }) => table));
  const selection = { tables, keepArguments: false, followStreams: false, followRanges: false };
  return withScratchRecording([PROBE], selection, (recording) => {
    const { stdout, signal, status, error } = spawnSync(program, words, {
      env: edited(environment, tracingEnvironment(recording.environment, [])),
      encoding: 'utf8',
      timeout: PATIENCE_MS,
      killSignal: 'SIGKILL',
    });
    recording.finish();
    const pairs = [...(stdout ?? '').matchAll(/^(\w+) (.*)$/gm)].map(([, key, value]) => [key, value]);
    const ending = error ? causeOf(error) : (signal ?? `status ${status}`);
    return { said: Object.fromEntries(pairs), libraries: librariesIn(recording), ending };
  });
}

export function librariesIn({ path, launch }: Pick<Recording, 'path' | 'launch'>): LoadedLibrary[] {
  const index = new ProcessIndex(
    launch.launcher,
    new OperationTable(launch.operations),
    new Clock(),
    new BlockFile(tmpdir()),
  );
  const file = new CaptureFile(path);
  for (const block of file.blocks()) if (block.type === BlockType.Records) index.addRecords(block);
  file.close();
  return index.facts.libraries;
}
