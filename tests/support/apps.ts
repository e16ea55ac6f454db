// Compiles test programs, once for each content and command line.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename } from 'node:fs/promises';
import { dirname, join, parse, relative, resolve } from 'node:path';
import { execa } from 'execa';
import { cacheEntry, projectRoot } from '../setup/cache.mjs';
import { findRuntime, type Runtime, type RuntimeChoice } from './machine.js';
import { compileCommand, type Library, linkFlags } from './toolchain.js';

export interface BuildOptions {
  runtime?: RuntimeChoice;
  /** More compiler and linker arguments. Relative paths start at the project's root. */
  flags?: string[];
  /** Arguments for the linker alone, which would disturb the compiler's listing of headers. */
  linkFlags?: string[];
  /** In place of the language's usual compiler and its flags. */
  compiler?: string[];
  /** Default: HIP for a .hip file, else nothing. */
  link?: Library[];
  /** Build `lib<name>.so` instead of a program. */
  shared?: boolean;
  /** A C++ library for LD_PRELOAD also enters the shell and Node, which cannot load the runtime's libstdc++. */
  preloadable?: boolean;
}

const OWN_LIBSTDCXX = ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,ALL'];

const inProject = execa({ cwd: projectRoot });

/** Compiles `tests/apps/<name>.hip`, `.cpp`, `.c` or `.F90`, and gives the path of the result. */
export async function buildApp(name: string, options: BuildOptions = {}): Promise<string> {
  const source = findSource(name);
  const runtime = findRuntime(options.runtime);
  const { flags = [], shared = false, link = source.endsWith('.hip') ? ['hip'] : [] } = options;
  const compile = [
    ...(options.compiler ?? compileCommand(source, runtime)),
    ...(shared ? ['-fPIC', '-shared'] : []),
    source,
    ...flags,
  ];
  const command = [
    ...compile,
    ...(options.preloadable ? OWN_LIBSTDCXX : []),
    ...(options.linkFlags ?? []),
    ...(await mends(runtime, shared)),
    ...linkFlags(runtime, link),
  ];

  const entry = cacheEntry('apps/app', [command, await sourceTexts(source, compile)]);
  const output = join(entry, shared ? `lib${parse(source).name}.so` : parse(source).name);
  if (!existsSync(output)) {
    // Tests that race to build one program each rename a whole file into place.
    const partial = `${output}.${randomUUID()}`;
    await mkdir(dirname(output), { recursive: true });
    await inProject({ stderr: ['pipe', 'inherit'] })`${command} -o ${partial}`;
    await rename(partial, output);
  }
  return output;
}

/** What to link so that a program avoids ROCr 6.1's own hang. Debian's HIP 5.7 runs on that ROCr too. */
async function mends(runtime: Runtime, shared: boolean): Promise<string[]> {
  if (shared || !['6.1.0', '5.7'].includes(runtime.version)) return [];
  const library = await buildApp('keep_destroyed_locks', { runtime, shared: true });
  return [`-Wl,--push-state,--no-as-needed,${library},--pop-state`];
}

/** Relative to the project, so that checkouts share what they have in common. */
function findSource(name: string): string {
  const stem = resolve(projectRoot, 'tests/apps', name);
  const source = ['.hip', '.cpp', '.c', '.F90'].map((extension) => stem + extension).find(existsSync);
  if (!source) throw new Error(`There is no ${stem}.hip, .cpp, .c or .F90`);
  return relative(projectRoot, source);
}

/** The source and every header of ours that it includes, as the compiler lists them. */
async function sourceTexts(source: string, compile: string[]): Promise<string[]> {
  const onePass = source.endsWith('.hip') ? ['--offload-host-only'] : [];
  const { stdout } = await inProject`${compile} ${onePass} -MM -w`;
  const words = stdout.replaceAll('\\\n', '').split(/(?<!\\)\s+/);
  const paths = words.filter((word) => !word.endsWith(':')).map((word) => word.replaceAll('\\ ', ' '));
  return Promise.all(paths.map((path) => readFile(resolve(projectRoot, path), 'utf8')));
}
