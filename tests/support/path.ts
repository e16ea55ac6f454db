// Simulates a machine that lacks some commands.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { tempFolder } from './temp.js';

/** A PATH that holds only these. */
export function pathWith(commands: string[]): string {
  const folder = tempFolder();
  for (const name of commands) symlinkSync(execaSync`which ${name}`.stdout, join(folder, name));
  return folder;
}
