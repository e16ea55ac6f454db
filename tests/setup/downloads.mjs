// Brings the rows of `downloads` into the cache, and finds them again.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheEntry, fill, isWhole } from './cache.mjs';
import { createEnvironment } from './conda.mjs';
import { debianMirror, unpack } from './debian.mjs';
import { downloads, substitutes } from './needs.mjs';
import { unpackFromNpm } from './npm.mjs';
import { isPresent, say } from './shell.mjs';

const conda = ['micromamba', 'mamba', 'conda'].find(isPresent);

/** @param {string} name */
function lookUp(name) {
  const row = downloads.find((download) => download.name === name);
  if (!row) throw new Error(`tests/setup/needs.mjs has no download named ${name}`);
  return { row, folder: cacheEntry(name, { ...row, goals: undefined }) };
}

/**
 * The folder of a download, if it is in the cache.
 * @param {string} name
 */
export function downloaded(name) {
  const { folder } = lookUp(name);
  return isWhole(folder) ? folder : undefined;
}

/**
 * The download itself if it is in the cache or can be fetched, and else its substitute.
 * @param {string} name
 */
export function orSubstitute(name) {
  return conda || downloaded(name) ? name : (substitutes[name] ?? name);
}

/**
 * A line for each package of a download that is in the cache.
 * @param {string} name
 */
export function versionsOf(name) {
  const { row, folder } = lookUp(name);
  if (!isWhole(folder)) return [];
  if ('conda' in row) return [`${row.conda.join(', ')} from conda-forge`];
  if ('npm' in row) return [`${row.npm} from npm`];
  const file = join(folder, 'versions');
  // A cache may be shared with an older checkout, which kept no versions.
  if (!existsSync(file)) return [`${row.debs.join(', ')} from Debian`];
  return readFileSync(file, 'utf8').trimEnd().split('\n');
}

/**
 * Fetches a download. If the machine has no client for it, says so and goes on: something else may do.
 * @param {string} name
 */
export function download(name) {
  const { row, folder } = lookUp(name);
  if (isWhole(folder)) return;
  if ('conda' in row) {
    if (!conda) return say(`No ${name}: it takes micromamba, mamba or conda on PATH`);
    fill(folder, () => {
      say(`Fetching ${row.conda.join(', ')} from conda-forge`);
      createEnvironment(conda, row.conda, folder);
    });
  } else if ('npm' in row) {
    fill(folder, () => unpackFromNpm(row, folder));
  } else {
    if (!debianMirror()) {
      return say(
        `No ${name}: it takes apt-get, debian-archive-keyring and, off Debian, ROCPROF_TS_DEBIAN_MIRROR`,
      );
    }
    fill(folder, () => {
      say(`Fetching ${row.debs.join(', ')} from Debian`);
      unpack(row, folder);
    });
  }
}
