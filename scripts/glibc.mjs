// Which glibc a folder of binaries needs.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from './common.mjs';

/** @param {string} folder */
export function binariesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).toString('latin1', 0, 4) === '\x7fELF');
}

/**
 * The newest symbol version that any of them asks for, such as 2.28.
 * @param {string} folder
 */
export function oldestGlibc(folder) {
  const minors = binariesIn(folder).flatMap(
    (path) => outputOf(['objdump', '--private-headers', path]).match(/(?<=\bGLIBC_2\.)\d+/g) ?? [],
  );
  return `2.${Math.max(...minors.map(Number))}`;
}
