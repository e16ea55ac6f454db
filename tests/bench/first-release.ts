// The first release, built from git, as the peer that no later one may be slower than.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cacheEntry, fill, projectRoot } from '../setup/cache.mjs';
import { run, say } from '../setup/shell.mjs';
import { CLI } from './commands.js';
import type { Scale } from './measure.js';

const REVISION = 'd143ef77eb052c09dfb86542132a973a8f66f903';

/** Its command. A quick run only checks the benchmark, so it saves the build and takes ours. */
export function firstRelease({ isQuick }: Scale): string {
  if (isQuick) return CLI;
  const folder = cacheEntry('first-release', [REVISION, process.versions.node]);
  fill(folder, () => {
    say('Building the first release');
    mkdirSync(folder);
    const archive = join(folder, 'source.tar');
    run(['git', 'archive', '--output', archive, REVISION], { cwd: projectRoot });
    run(['tar', '-xf', archive, '-C', folder]);
    run(['npm', 'ci', '--include=dev', '--no-audit', '--no-fund'], { cwd: folder });
    run(['npm', 'run', '--silent', 'build'], { cwd: folder });
  });
  return join(folder, 'bin/rocprof-ts');
}
