// To prepare a git URL, npm runs `npm install` in a temporary clone. Under `install -g`, that inherits
// --global: it installs no devDependencies, and swaps the folder being installed for a link to the clone.
//
// The swap would also lose the dependencies that npm unpacks meanwhile. But npm finishes a package that has
// `bundleDependencies` before it starts on the others, which is why package.json names one.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './common.mjs';

const { env } = process;

export const isGlobalGitInstall =
  Boolean(env._PACOTE_NO_PREPARE_) &&
  (env.npm_config_global === 'true' || env.npm_config_location === 'global');

export function repairGlobalGitInstall() {
  // No scripts: the clone only bundles, and would compile better-sqlite3 for nothing.
  const local = ['--global=false', '--location=project', '--include=dev', '--ignore-scripts'];
  run(['npm', 'ci', ...local], { env: { ...env, npm_config_allow_scripts: undefined } });

  const target = join(env.npm_config_global_prefix ?? '', 'lib/node_modules/rocprof-ts');
  if (existsSync(target) && realpathSync(target) === root) {
    unlinkSync(target);
    mkdirSync(target);
  }
}
