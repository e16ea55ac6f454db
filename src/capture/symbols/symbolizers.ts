// Finds the programs that read debug information.
import { accessSync, constants, readdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';

const LLVM = 'llvm-symbolizer';
const VERSIONED = /^llvm-symbolizer-\d+$/;

export const SYMBOLIZER_CURE = 'Install llvm or binutils, or set ROCM_PATH to a ROCm that has its compiler.';

function isRunnable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** As Debian names them, the newest first. */
function versionedIn(folder: string): string[] {
  const versionOf = (name: string): number => Number(name.slice(LLVM.length + 1));
  try {
    return readdirSync(folder)
      .filter((name) => VERSIONED.test(name))
      .sort((a, b) => versionOf(b) - versionOf(a))
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** An `llvm-symbolizer` and then an `addr2line`, as far as there are any. `runtimes` are the paths of ROCm's libraries. */
export function findSymbolizers(runtimes: readonly string[], env: NodeJS.ProcessEnv): string[] {
  const path = (env.PATH ?? '').split(':');
  const roots = [env.ROCM_PATH ?? '', ...runtimes.map((runtime) => dirname(dirname(runtime))), '/opt/rocm'];
  const ofRocm = roots
    .filter(Boolean)
    .flatMap((root) => [join(root, 'lib/llvm/bin'), join(root, 'llvm/bin')]);
  const first = (paths: readonly string[]): string | undefined => paths.filter(isAbsolute).find(isRunnable);
  return [
    first([...ofRocm, ...path].map((folder) => join(folder, LLVM))) ?? first(path.flatMap(versionedIn)),
    first(path.map((folder) => join(folder, 'addr2line'))),
  ].filter((tool) => tool !== undefined);
}
