// A Python that can load the default runtime.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cacheEntry, fill } from '../setup/cache.mjs';
import { outputOf, run } from '../setup/shell.mjs';
import { defaultRuntime } from './machine.js';

const SYSTEM_PYTHON = '/usr/bin/python3';

/** A runtime with its own glibc gets a copy that starts on that one, as do the Pythons that it spawns. */
export function python(): string {
  const { loader, libraries } = defaultRuntime;
  if (!loader) return SYSTEM_PYTHON;
  const folder = cacheEntry('python', [loader, outputOf([SYSTEM_PYTHON, '-VV'])]);
  const copy = join(folder, 'python3');
  fill(folder, () => {
    mkdirSync(folder);
    run(['patchelf', '--set-interpreter', loader, '--output', copy, SYSTEM_PYTHON]);
    run(['patchelf', '--force-rpath', '--set-rpath', libraries, copy]);
  });
  return copy;
}
