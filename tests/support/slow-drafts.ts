import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../setup/cache.mjs';
import { buildApp } from './apps.js';
import { PATIENCE_MS } from './patience.js';
import { rocprofTs } from './run.js';
import { tempFolder } from './temp.js';

/** For so long after the program's end, a signal counts as an echo of the one that ended it. */
export const ECHO_MS = 100;

/** The path of a rocprof-ts that is held up before each output gets its name: by default, until it is killed. */
export async function withSlowDrafts(stallMs = PATIENCE_MS): Promise<string> {
  const root = tempFolder();
  for (const part of ['bin', 'node/bin']) mkdirSync(join(root, part), { recursive: true });
  symlinkSync(join(projectRoot, 'dist'), join(root, 'dist'));
  // LD_PRELOAD is kept from Node, so it is set by a script in the place of a bundle's Node.
  const variables = `STALL_MS=${stallMs} LD_PRELOAD='${await buildApp('slow_drafts', { shared: true })}'`;
  const script = `#!/bin/sh\n${variables} exec '${process.execPath}' "$@"\n`;
  writeFileSync(join(root, 'node/bin/node'), script, { mode: 0o755 });
  copyFileSync(rocprofTs, join(root, 'bin/rocprof-ts'));
  return join(root, 'bin/rocprof-ts');
}
