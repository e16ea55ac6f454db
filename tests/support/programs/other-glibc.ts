// The system's programs, and ours, on the newer glibc that Debian's runtimes come with.
import { mkdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PROBE } from '../../../src/base/paths.js';
import { cacheEntry, fill } from '../../setup/cache.mjs';
import { run } from '../../setup/shell.mjs';
import { defaultRuntime } from '../machine.js';
import { unpacked } from '../toolchain.js';

/** A copy of a program that starts on another glibc. */
export function onGlibc(loader: string, libraries: string, original: string): string {
  const folder = cacheEntry('other-glibc', [loader, original, statSync(original).mtimeMs]);
  const copy = join(folder, basename(original));
  fill(folder, () => {
    const patchelf = join(unpacked('patchelf'), 'bin/patchelf');
    mkdirSync(folder);
    run([patchelf, '--set-interpreter', loader, '--output', copy, original]);
    run([patchelf, '--force-rpath', '--set-rpath', libraries, copy]);
  });
  return copy;
}

/** The program, or a copy of it, that can load the runtime. */
export function forRuntime(program: string, { loader, libraries } = defaultRuntime): string {
  return loader ? onGlibc(loader, libraries, program) : program;
}

/** For ROCM_PATH or CONDA_PREFIX: its `lib` holds the default runtime. */
export const installedPrefix = defaultRuntime.loader
  ? dirname(defaultRuntime.libraries)
  : defaultRuntime.prefix;

/** Without a program, `doctor` loads runtimes on its probe's glibc. In this command, that is the runtime's. */
export function withFittingProbe(command: string[], runtime = defaultRuntime): string[] {
  const script = 'mount --bind "$0" "$1" && shift && exec "$@"';
  return [
    'unshare',
    '--map-root-user',
    '--mount',
    'sh',
    '-c',
    script,
    forRuntime(PROBE, runtime),
    PROBE,
    ...command,
  ];
}
