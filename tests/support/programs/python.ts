// A Python that can load the default runtime.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cacheEntry, fill } from '../../setup/cache.mjs';
import { run } from '../../setup/shell.mjs';
import { defaultRuntime } from '../machine.js';

const SYSTEM_PYTHON = '/usr/bin/python3';

/** A copy of a Python that starts on another glibc, as do the Pythons that it spawns. */
export function pythonOn(loader: string, libraries: string, original: string): string {
  const folder = cacheEntry('python', [loader, original, statSync(original).mtimeMs]);
  const copy = join(folder, 'python3');
  fill(folder, () => {
    mkdirSync(folder);
    run(['patchelf', '--set-interpreter', loader, '--output', copy, original]);
    run(['patchelf', '--force-rpath', '--set-rpath', libraries, copy]);
  });
  return copy;
}

export function python(): string {
  const { loader, libraries } = defaultRuntime;
  return loader ? pythonOn(loader, libraries, SYSTEM_PYTHON) : SYSTEM_PYTHON;
}
