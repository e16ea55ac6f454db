// What the build scripts share. They use Node alone, since some run before any package is installed.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(import.meta.url), '../..');

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`rocprof-ts: ${message}`);
  process.exit(1);
}

/**
 * Runs a command to its end, and gives its output if `stdio` captures it.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function run([command, ...args], options = {}) {
  const result = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (result.status === 0) return String(result.stdout ?? '');
  const reason = result.error?.message ?? result.signal ?? `exit status ${result.status}`;
  fail(`this command failed (${reason}): ${[command, ...args].join(' ')}`);
}

/**
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function outputOf(words, options = {}) {
  return run(words, { ...options, stdio: ['ignore', 'pipe', 2] });
}
