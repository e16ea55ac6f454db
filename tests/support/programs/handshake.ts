// AMD's real librocprofiler-register, and copies of Debian's libraries that call it as AMD's builds do.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheEntry, fill } from '../../setup/cache.mjs';
import { outputOf, run } from '../../setup/shell.mjs';
import { type BuildOptions, buildApp } from '../apps.js';
import { newestRuntime, type Runtime } from '../machine.js';

const GUARD = '__cxa_guard_release';
/**
 * Our guard's name. It is as long as the name that it overwrites, and differs by library, so that two can be in one
 * process.
 */
const ourGuardIn = (library: string) => `offer_${library}`.padEnd(GUARD.length, '_');

/** Each library's tables, each with a number of slots that no release falls below. */
const TABLES: Record<string, string> = {
  libamdhip64: '{"hip", 437}, {"hip_compiler", 9}',
  librccl: '{"rccl", 32}',
};

/** Builds a library that is linked to the real register library. Its programs need `newestRuntime`. */
export function buildWithRegister(name: string, { flags = [], link }: BuildOptions = {}): Promise<string> {
  const register = join(newestRuntime.libraries, 'librocprofiler-register.so.0');
  if (!existsSync(register)) throw new Error(`There is no ${register}. \`npm test\` fetches ROCm 7.`);
  return buildApp(name, { runtime: newestRuntime, shared: true, link, flags: [...flags, register] });
}

/**
 * A copy of Debian's libamdhip64 or librccl that makes the handshake, under its soname in a folder of its own.
 * `version` is 10000 * major + 100 * minor + patch, which for RCCL is NCCL_VERSION_CODE.
 */
export async function withHandshake(library: string, version: number): Promise<string> {
  const soname = outputOf(['patchelf', '--print-soname', library]).trim();
  const [name] = soname.split('.');
  const ourGuard = ourGuardIn(name);
  const flags = [`-DTABLES=${TABLES[name]}`, `-DVERSION=${version}`, `-DOUR_GUARD=${ourGuard}`];
  const handshake = await buildWithRegister('handshake', { flags });
  const folder = cacheEntry('handshake', [library, handshake]);
  const copy = join(folder, soname);
  fill(folder, () => {
    const bytes = readFileSync(library);
    bytes.write(ourGuard, bytes.indexOf(`${GUARD}\0`));
    mkdirSync(folder);
    writeFileSync(copy, bytes);
    run(['patchelf', '--clear-symbol-version', ourGuard, copy]);
    run(['patchelf', '--add-needed', handshake, copy]);
  });
  return copy;
}

/** The newest runtime, with a HIP that makes the handshake. `version` is the one that it gives there. */
export async function handshakeRuntime(): Promise<Runtime> {
  const header = readFileSync(join(newestRuntime.prefix, 'include/hip/hip_version.h'), 'utf8');
  const [major, minor, build] = (header.match(/(?<=#define HIP_VERSION_(MAJOR|MINOR|PATCH) )\d+/g) ?? []).map(
    Number,
  );
  const patch = Math.floor(build / 1000);
  const hipLibrary = await withHandshake(newestRuntime.hipLibrary, 10000 * major + 100 * minor + patch);
  return { ...newestRuntime, version: `${major}.${minor}.${patch}`, hipLibrary };
}
