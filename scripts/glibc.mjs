// Which glibc some binaries need.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from './common.mjs';

/**
 * @param {string} path A file or a folder.
 * @returns {string[]}
 */
export function binariesIn(path) {
  if (statSync(path).isDirectory()) return readdirSync(path).flatMap((name) => binariesIn(join(path, name)));
  return readFileSync(path).toString('latin1', 0, 4) === '\x7fELF' ? [path] : [];
}

/**
 * The newest symbol version that any of them asks for, such as 2.28.
 * @param {string[]} paths
 */
export function oldestGlibc(...paths) {
  const minors = paths
    .flatMap(binariesIn)
    .flatMap((path) => outputOf(['objdump', '--private-headers', path]).match(/(?<=\bGLIBC_2\.)\d+/g) ?? []);
  return `2.${Math.max(...minors.map(Number))}`;
}
