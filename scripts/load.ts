// Loads the command's bundle. Compiling it would take half as long as Node takes to start, so the build keeps
// its bytecode, which another version of Node ignores.
import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { CLI_BYTECODE, CLI_SCRIPT } from '../src/base/paths';

/** Together these take as long again, and few runs use them. Commander asks for the first. */
const RARE = new Set(['node:child_process', 'node:net', 'node:tty', 'node:worker_threads']);

function requireLazily(name: string): unknown {
  return RARE.has(name) ? new Proxy({}, { get: (_, key) => require(name)[key] }) : require(name);
}

export function loadCli(): { script: Script; cli: typeof import('../src/cli/start') } {
  const cachedData = existsSync(CLI_BYTECODE) ? readFileSync(CLI_BYTECODE) : undefined;
  const script = new Script(readFileSync(CLI_SCRIPT, 'utf8'), { filename: CLI_SCRIPT, cachedData });
  const module = { exports: {} as typeof import('../src/cli/start') };
  script.runInThisContext()(module, requireLazily, import.meta.dirname);
  return { script, cli: module.exports };
}
