// npm's `install` script: compiles the native code, and makes the command the stub itself.
import { rmSync, symlinkSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { isCheckout, root, run } from './common.mjs';

if (!isCheckout) {
  run(['cmake-js', 'rebuild', '--log-level', 'warn', '--parallel', String(availableParallelism())]);
  run([process.execPath, 'dist/precompile.cjs']);
  // A shell in between would change the program's environment and cost time.
  const command = join(root, 'bin/rocprof-ts.sh');
  rmSync(command);
  symlinkSync('rocprof-ts', command);
}
