// Finds the files of ROCm's runtimes, without loading any.

import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { execaSync, type SyncResult } from 'execa';

export type RuntimeName = 'HIP' | 'HSA' | 'roctx';

export interface Candidate {
  readonly name: RuntimeName;
  readonly path: string;
  /** Where it was found, such as `ROCM_PATH` or the program that links it. */
  readonly origin: string;
  /** The dynamic loader of the program that uses it, which may bring a glibc of its own. */
  readonly loader?: string;
}

/** Wheels add a hash to the names of their copies. */
const FILES: Record<RuntimeName, RegExp> = {
  HIP: /^libamdhip64.*\.so[.\d]*(-\w+)?$/,
  HSA: /^libhsa-runtime64.*\.so[.\d]*$/,
  roctx: /^lib(roctx64|rocprofiler-sdk-roctx).*\.so[.\d]*$/,
};

const TORCH_FOLDER = `
import importlib.util, sys
sys.path = [folder for folder in sys.path if folder]
print(importlib.util.find_spec("torch").submodule_search_locations[0])`;

/** Runs a program to its end, in exactly that environment. A failure is in the result, and is not thrown. */
export function runToEnd(
  [program, ...words]: readonly string[],
  env: NodeJS.ProcessEnv,
): Pick<SyncResult, 'signal' | 'exitCode' | 'cause'> & { readonly stdout?: string } {
  return execaSync(program, words, {
    env,
    extendEnv: false,
    reject: false,
    timeout: 60_000,
    killSignal: 'SIGKILL',
  });
}

function outputOf(command: readonly string[], env: NodeJS.ProcessEnv): string {
  return runToEnd(command, env).stdout ?? '';
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => resolve(folder, name));
  } catch {
    return [];
  }
}

function runtimesAmong(paths: readonly string[], origin: string): Candidate[] {
  return (Object.keys(FILES) as RuntimeName[]).flatMap((name) =>
    paths
      .filter((path) => FILES[name].test(basename(path)) && existsSync(path))
      .map((path) => ({ name, path, origin })),
  );
}

/** What the loader would give a program or library, and the libraries that it would not find. */
export function runtimesOf(file: string, env: NodeJS.ProcessEnv): { own: Candidate[]; missing: string[] } {
  const listing = outputOf(['ldd', resolve(file)], { ...env, LC_ALL: 'C' });
  const paths = [...listing.matchAll(/^\t(?:.* => )?(.*) \(0x\w+\)$/gm)].map(([, path]) => path);
  const missing = [...listing.matchAll(/^\t(.*) => not found$/gm)].map(([, name]) => name);
  return { own: runtimesAmong([resolve(file), ...paths], file), missing: [...new Set(missing)] };
}

/** The runtimes in the places where a program that loads one by itself may look. */
export function installedRuntimes(env: NodeJS.ProcessEnv): Candidate[] {
  const under = (prefix?: string): string[] => (prefix ? [join(prefix, 'lib'), join(prefix, 'lib64')] : []);
  const cached = [...outputOf(['/sbin/ldconfig', '-p'], env).matchAll(/x86-64.* => (.*)/g)];
  const places = {
    LD_LIBRARY_PATH: (env.LD_LIBRARY_PATH ?? '').split(':').filter(Boolean),
    "the loader's cache": [...new Set(cached.map(([, path]) => dirname(path)))],
    ROCM_PATH: under(env.ROCM_PATH),
    '/opt': entriesOf('/opt')
      .filter((path) => path.startsWith('/opt/rocm'))
      .flatMap(under),
    CONDA_PREFIX: under(env.CONDA_PREFIX),
    "python3's PyTorch": torchFolders(env),
  };
  const found = Object.entries(places).flatMap(([origin, folders]) =>
    runtimesAmong(folders.flatMap(entriesOf), origin),
  );
  const files = found.map(({ path }) => realpathSync(path));
  return found.filter((_, index) => files.indexOf(files[index]) === index);
}

/** Finds PyTorch's libraries without importing it, which takes seconds. Later wheels keep ROCm in another package. */
function torchFolders(env: NodeJS.ProcessEnv): string[] {
  const torch = outputOf(['python3', '-c', TORCH_FOLDER], env).trim();
  return torch ? [join(torch, 'lib'), join(torch, '../_rocm_sdk_core/lib')] : [];
}
