// The project's own two steps: `npm ci` and `npm run build`.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheEntry, projectRoot, withLock } from './cache.mjs';
import { run, say } from './shell.mjs';

const checkout = cacheEntry('checkout', projectRoot);

/**
 * @param {string} lockfile
 * @returns {Record<string, { version: string, optional?: boolean }>}
 */
function packagesIn(lockfile) {
  const path = join(projectRoot, lockfile);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

/** Compares with npm's own record of node_modules, so an install made by hand counts too. */
function modulesMatchLockfile() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(([path, { version, optional }]) =>
    path in installed ? installed[path].version === version : optional || path === '',
  );
}

export function installModules() {
  withLock(checkout, () => {
    if (modulesMatchLockfile()) return;
    say('Installing npm packages');
    run(['npm', 'ci', '--include=dev', '--no-audit', '--no-fund'], { cwd: projectRoot });
  });
}

/** @param {{ warningsAreErrors: boolean }} options */
export function build({ warningsAreErrors }) {
  const env = warningsAreErrors ? { ...process.env, ROCPROF_TS_WERROR: '1' } : process.env;
  withLock(checkout, () => {
    say('Building rocprof-ts');
    run(['npm', 'run', '--silent', 'build'], { cwd: projectRoot, env });
  });
}
