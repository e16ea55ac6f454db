// The cache. Entries are named by a hash of what they are made from and never change once whole,
// so concurrent runs and checkouts of different commits can share one.
import { createHash } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './shell.mjs';

export const projectRoot = resolve(fileURLToPath(import.meta.url), '../../..');
export const cacheRoot = resolve(projectRoot, process.env.ROCPROF_TS_CACHE || '.cache');

/**
 * @param {string} name
 * @param {unknown} inputs Anything JSON can hold.
 */
export function cacheEntry(name, inputs) {
  const hash = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  return join(cacheRoot, `${name}-${hash.slice(0, 12)}`);
}

/** @param {string} entry */
export function isWhole(entry) {
  return existsSync(join(entry, '.whole'));
}

/**
 * Has `make` create the entry, unless it is whole. It works in place: conda environments cannot move.
 * @param {string} entry
 * @param {() => void} make
 */
export function fill(entry, make) {
  if (isWhole(entry)) return;
  withLock(entry, () => {
    if (isWhole(entry)) return;
    rmSync(entry, { recursive: true, force: true });
    make();
    writeFileSync(join(entry, '.whole'), '');
  });
}

/**
 * flock(1) locks our own open file, so the lock outlasts that command and ends with us, however we end.
 * @param {string} entry
 * @param {() => void} work
 */
export function withLock(entry, work) {
  mkdirSync(cacheRoot, { recursive: true });
  const lock = openSync(`${entry}.lock`, 'a');
  try {
    run(['flock', '3'], { stdio: ['ignore', 2, 2, lock] });
    work();
  } finally {
    closeSync(lock);
  }
}
