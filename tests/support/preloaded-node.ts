import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../setup/cache.mjs';
import { rocprofTs } from './run.js';
import { tempFolder } from './temp.js';

/** The path of a rocprof-ts whose Node has `library` preloaded. `variables` are assignments for a shell. */
export function withPreloadedNode(library: string, variables = ''): string {
  const root = tempFolder();
  for (const part of ['bin', 'node/bin']) mkdirSync(join(root, part), { recursive: true });
  symlinkSync(join(projectRoot, 'dist'), join(root, 'dist'));
  // LD_PRELOAD is kept from Node, so it is set by a script in the place of a bundle's Node.
  const script = `#!/bin/sh\n${variables} LD_PRELOAD='${library}' exec '${process.execPath}' "$@"\n`;
  writeFileSync(join(root, 'node/bin/node'), script, { mode: 0o755 });
  copyFileSync(rocprofTs, join(root, 'bin/rocprof-ts'));
  return join(root, 'bin/rocprof-ts');
}
