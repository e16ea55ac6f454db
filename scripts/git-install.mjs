// npm's `prepare` script, in the temporary clone of a git URL: builds the package for this machine.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './common.mjs';

const { env } = process;

/**
 * npm runs `npm install` in the clone. Before npm 12, that inherits --global from `install -g`: it installs no
 * devDependencies, and swaps the folder being installed for a link to the clone.
 */
function repairGlobalInstall() {
  const local = ['--global=false', '--location=project', '--include=dev', '--ignore-scripts'];
  run(['npm', 'ci', ...local], { env: { ...env, npm_config_allow_scripts: undefined } });

  const target = join(env.npm_config_global_prefix ?? '', 'lib/node_modules/rocprof-ts');
  if (existsSync(target) && realpathSync(target) === root) {
    unlinkSync(target);
    mkdirSync(target);
  }
}

run([process.execPath, 'scripts/check-tools.mjs']);
if (env.npm_config_global === 'true' || env.npm_config_location === 'global') repairGlobalInstall();
run(['npm', 'run', '--silent', 'build']);
