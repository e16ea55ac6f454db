// Running commands and reporting progress, with Node alone: the set-up starts before `npm ci`.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** A failure whose message tells the user what to do; shown without a stack. */
export class SetupError extends Error {}

/** @param {string} message */
export function say(message) {
  console.error(`[setup] ${message}`);
}

/** @param {string} name A command on PATH, or an absolute path. */
export function isPresent(name) {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(resolve(folder, name)));
}

/**
 * Runs a command to its end. Its output is progress, so it goes to stderr, unless `stdio` captures it.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function run([command, ...args], options = {}) {
  const result = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (result.status !== 0) {
    const reason = result.error?.message ?? result.signal ?? `exit status ${result.status}`;
    throw new SetupError(`This command failed (${reason}):\n  ${[command, ...args].join(' ')}`);
  }
  return String(result.stdout ?? '');
}

/** @param {string[]} words */
export function outputOf(words) {
  return run(words, { stdio: ['ignore', 'pipe', 2] });
}
