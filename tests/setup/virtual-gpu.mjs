// Builds tests/virtual-gpu into the cache.
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { cacheEntry, fill, projectRoot } from './cache.mjs';
import { run, say } from './shell.mjs';

const sources = join(projectRoot, 'tests/virtual-gpu');

/**
 * Gives the path of libvgpu.so, after building it if its sources are new.
 * @param {import('./rocm.mjs').Runtime} runtime Lends its HSA headers; the library serves every runtime.
 */
export function virtualGpuLibrary({ prefix }) {
  const files = readdirSync(sources).filter((file) => /\.(cpp|h|map)$|^Makefile$/.test(file));
  const folder = cacheEntry('virtual-gpu', [
    prefix,
    files.map((file) => readFileSync(join(sources, file), 'utf8')),
  ]);
  fill(folder, () => {
    say('Building the virtual GPU');
    run(['make', '-s', `-j${availableParallelism()}`, `BUILD=${folder}`, `ROCM_PREFIX=${prefix}`], {
      cwd: sources,
    });
  });
  return join(folder, 'libvgpu.so');
}
