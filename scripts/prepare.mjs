// npm's `prepare` script: makes dist/ before a pack, and in the clone of a git URL.
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, root, run } from './common.mjs';
import { isGlobalGitInstall, repairGlobalGitInstall } from './git-install.mjs';

if (isGlobalGitInstall) repairGlobalGitInstall();
if (!existsSync(join(root, 'node_modules/esbuild'))) {
  fail('building takes the devDependencies. Run `npm ci --include=dev` in the checkout first.');
}
run(['npm', 'run', '--silent', 'build:dist']);

// For --version: an install has no repository to ask.
const { stdout } = spawnSync('git', ['--git-dir=.git', 'rev-parse', 'HEAD'], { cwd: root });
writeFileSync(join(root, 'dist/revision'), stdout ?? '');
