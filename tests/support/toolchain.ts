// Compiler command lines for test programs.
import { existsSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { downloaded } from '../setup/downloads.mjs';
import { installedCompiler, installedRuntime } from '../setup/rocm.mjs';
import { architectures, defaultRuntime, type Runtime } from './machine.js';

export type Library = 'hip' | 'hsa' | 'roctx';

export function unpacked(name: string): string {
  const folder = downloaded(name);
  if (!folder)
    throw new Error(`${name} is not in the cache. \`npm test\` fetches it, or says what it lacks.`);
  return join(folder, 'usr');
}

/** A runtime's own HIP headers if it has any, else those of HIP 6. They are in `include/hip`. */
export function hipHeadersPrefix({ prefix }: Runtime): string {
  return existsSync(join(prefix, 'include/hip')) ? prefix : unpacked('hip-headers');
}

/** AMD's legacy libroctx64.so.4 and its `roctracer/roctx.h`: the runtime's own, if it has them. */
export function findRoctx(
  runtime = defaultRuntime,
): { include: string; libraries: string; library: string } | undefined {
  const cached = downloaded('roctx');
  const debian = cached
    ? [{ prefix: join(cached, 'usr'), libraries: join(cached, 'usr/lib/x86_64-linux-gnu') }]
    : [];
  return [runtime, ...debian]
    .map(({ prefix, libraries }) => ({
      include: join(prefix, 'include'),
      libraries,
      library: join(libraries, 'libroctx64.so.4'),
    }))
    .find(({ library }) => existsSync(library));
}

function hipCompiler(runtime: Runtime): string[] {
  // AMD's clang knows its own device libraries, and the newest GPUs.
  const amd =
    runtime === installedRuntime || !existsSync('/usr/bin/clang++-19') ? installedCompiler : undefined;
  const deviceLibraries = () => join(unpacked('device-libs'), 'lib/llvm-17/lib/clang/17/amdgcn/bitcode');
  return [
    ...(amd ? [amd] : ['clang++-19', `--rocm-device-lib-path=${deviceLibraries()}`]),
    '-std=c++17',
    '-no-hip-rt', // linkFlags names the runtime
    `--rocm-path=${hipHeadersPrefix(runtime)}`,
    ...architectures.map((architecture) => `--offload-arch=${architecture}`),
    ...(runtime.version.startsWith('5.') ? ['-mcode-object-version=4'] : []),
  ];
}

/** The compiler and its flags. Every language sees the HIP, HSA and roctx headers. */
export function compileCommand(source: string, runtime: Runtime): string[] {
  const language = extname(source);
  const compiler =
    language === '.hip' ? hipCompiler(runtime) : language === '.c' ? ['gcc'] : ['g++', '-std=c++17'];
  const headers = [join(hipHeadersPrefix(runtime), 'include'), findRoctx(runtime)?.include];
  return [
    ...compiler,
    ...['-O2', '-Wall', '-pthread', '-D__HIP_PLATFORM_AMD__'],
    // Ahead of the system's, which may hold another HIP; naming /usr/include would break libstdc++'s.
    ...headers.flatMap((folder) => (folder && folder !== '/usr/include' ? ['-isystem', folder] : [])),
    // Last, so that a conda environment's unrelated headers do not hide the system's.
    ...['-idirafter', join(runtime.prefix, 'include')],
  ];
}

/** Ties a program to its runtime, for `dlopen` too, so that running it takes no LD_LIBRARY_PATH. */
export function linkFlags(runtime: Runtime, link: Library[]): string[] {
  const roctx = findRoctx(runtime);
  if (link.includes('roctx') && !roctx) throw new Error('No libroctx64 here. `npm test` fetches it.');
  const files = {
    hip: runtime.hipLibrary,
    hsa: join(runtime.libraries, 'libhsa-runtime64.so'),
    roctx: roctx?.library,
  };
  const folders = new Set([dirname(runtime.hipLibrary), runtime.libraries, roctx?.libraries ?? []].flat());
  return [
    ...link.map((library) => files[library] as string),
    '-ldl',
    // An RPATH, unlike a RUNPATH, also serves the libraries' own dependencies.
    '-Wl,--disable-new-dtags',
    ...[...folders].map((folder) => `-Wl,-rpath,${folder}`),
    // The runtime's libstdc++ and glibc may be newer than those we link against.
    '-Wl,--allow-shlib-undefined',
    ...(runtime.loader ? [`-Wl,--dynamic-linker=${runtime.loader}`] : []),
  ];
}
