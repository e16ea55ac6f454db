// The ROCm runtimes on this machine: in the cache, or installed.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { downloaded } from './downloads.mjs';
import { SetupError } from './shell.mjs';

/**
 * @typedef {object} Runtime
 * @property {string} version Of HIP: 6.3.3, or only major and minor (6.4) if not from conda-forge.
 * @property {string} prefix Holds `include/hsa`, and `include/hip` if not from conda-forge.
 * @property {string} libraries The folder of libamdhip64 and libhsa-runtime64.
 * @property {string} hipLibrary The path of libamdhip64.
 * @property {string} [loader] The dynamic loader of the newer glibc that came with it.
 */

/**
 * @param {string} prefix
 * @param {string} [version]
 * @returns {Runtime | undefined}
 */
function runtimeIn(prefix, version) {
  const libraries = ['lib', 'lib64', 'lib/x86_64-linux-gnu']
    .map((folder) => join(prefix, folder))
    .find((folder) => existsSync(join(folder, 'libamdhip64.so')));
  version ??= headerVersion(prefix);
  if (!libraries || !version) return undefined;
  return { version, prefix, libraries, hipLibrary: join(libraries, 'libamdhip64.so') };
}

/** @param {string} prefix */
function headerVersion(prefix) {
  const header = join(prefix, 'include/hip/hip_version.h');
  if (!existsSync(header)) return undefined;
  const numbers = readFileSync(header, 'utf8').match(/(?<=#define HIP_VERSION_(MAJOR|MINOR) )\d+/g);
  return numbers?.join('.');
}

/** @param {string} version */
function condaRuntime(version) {
  const folder = downloaded(`hip-${version}`);
  return folder ? runtimeIn(folder, version) : undefined;
}

/** @param {string} suite */
function debianRuntime(suite) {
  const folder = downloaded(`hip-${suite}`);
  const runtime = folder ? runtimeIn(join(folder, 'usr')) : undefined;
  return runtime && { ...runtime, loader: join(runtime.libraries, 'ld-linux-x86-64.so.2') };
}

export const installedRuntime = [process.env.ROCM_PATH, '/opt/rocm', '/usr']
  .map((prefix) => (prefix ? runtimeIn(prefix) : undefined))
  .find(Boolean);

/** The clang that comes with AMD's own builds of ROCm. */
export const installedCompiler = [`${installedRuntime?.prefix}/llvm/bin/clang++`].find(existsSync);

/** The runtimes for the virtual GPU, the preferred one first. An installed ROCm serves if the cache has none. */
export function availableRuntimes() {
  const cached = [
    debianRuntime('7'),
    ...['6.3.3', '6.0.2', '6.1.0'].map(condaRuntime),
    ...['trixie', 'forky'].map(debianRuntime),
  ].filter((runtime) => runtime !== undefined);
  return cached.length === 0 && installedRuntime ? [installedRuntime] : cached;
}

/**
 * What programs run on unless a test chooses. ROCPROF_TS_HIP names another by its version.
 * @param {boolean} physicalGpu
 */
export function preferredRuntime(physicalGpu) {
  if (physicalGpu && installedRuntime) return installedRuntime;
  const wanted = process.env.ROCPROF_TS_HIP;
  const available = availableRuntimes();
  const runtime = available.find(({ version }) => !wanted || version === wanted);
  if (runtime) return runtime;
  const versions = available.map(({ version }) => version).join(', ');
  throw new SetupError(
    versions
      ? `ROCPROF_TS_HIP is "${wanted}". Set it to one of ${versions}.`
      : 'No HIP runtime is set up. `npm test` fetches one, or says what it lacks. Or install ROCm and set ROCM_PATH.',
  );
}
