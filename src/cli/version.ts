import { readFileSync } from 'node:fs';
import { machine, release, type } from 'node:os';
import { join } from 'node:path';
import { version } from '../../package.json';
import { addon } from '../base/addon/addon';

/** We are built without ROCm, so this is the installed one. The program may well load another. */
function installedRocm(): string {
  try {
    return readFileSync(join(process.env.ROCM_PATH ?? '/opt/rocm', '.info/version'), 'utf8').trim();
  } catch {
    return 'none';
  }
}

/** rocprofv3's keys, for scripts that read them. */
export function versionText(): string {
  return Object.entries({
    version,
    git_revision: addon.gitRevision || 'unknown',
    library_arch: 'x86_64-linux-gnu',
    system_name: type(),
    system_processor: machine(),
    system_version: release(),
    compiler_id: addon.compilerId,
    compiler_version: addon.compilerVersion,
    rocm_version: installedRocm(),
  })
    .map(([key, value]) => `${key}: ${value}`)
    .join('\n');
}
