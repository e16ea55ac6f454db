import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { causeOf, UserError } from '../../base/errors';
import { identityWithoutSecrets } from '../../model/views/without-secrets';
import type { Selection } from '../modes';
import { Recording } from '../recording';
import { launcherIdentity, thisSystem } from './identity';

/** Begins a recording that no user keeps. Its file loses its name when `use` returns. */
export function withScratchRecording<T>(
  command: readonly string[],
  selection: Selection,
  use: (recording: Recording) => T,
): T {
  const folder = newFolder();
  try {
    const run = {
      launcher: identityWithoutSecrets(launcherIdentity(process.pid, command, [])),
      settings: { sources: [], file: '', ranks: [] },
      system: thisSystem(),
    };
    return use(new Recording({ folder, run, selection, variables: [] }));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function newFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'rocprof-ts-'));
  } catch (error) {
    throw new UserError(`cannot write in ${tmpdir()}: ${causeOf(error)}. Set TMPDIR to another folder.`);
  }
}
