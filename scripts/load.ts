// Loads the command's bundle. Compiling it would add 22 ms to every run, so the build keeps its bytecode, which
// another version of Node ignores. Node's own compile cache would do this, but Node 20 lacks it.
import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { CLI_BYTECODE, CLI_SCRIPT } from '../src/base/paths';

export function loadCli(): { script: Script; cli: typeof import('../src/cli/start') } {
  const cachedData = existsSync(CLI_BYTECODE) ? readFileSync(CLI_BYTECODE) : undefined;
  const script = new Script(readFileSync(CLI_SCRIPT, 'utf8'), { filename: CLI_SCRIPT, cachedData });
  const module = { exports: {} as typeof import('../src/cli/start') };
  script.runInThisContext()(module, require, import.meta.dirname);
  return { script, cli: module.exports };
}
