// Copies of the checkout to pack and install from. Packing the real one would rewrite dist/ under other tests.
import { cpSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { cacheRoot, projectRoot } from '../setup/cache.mjs';
import { downloaded } from '../setup/downloads.mjs';
import { tempFolder } from './temp.js';

/** With an empty ccache, on a small and busy machine. */
export const INSTALL_TIMEOUT_MS = 1_200_000;

/** Without .git and the cache, and with only the `built` paths of what is installed or built. */
export function copyCheckout(built: string[] = []): string {
  const copy = join(tempFolder(), 'a checkout');
  const left = ['.git', '.cache', 'node_modules', 'dist', 'build', 'bin/rocprof-ts'];
  const paths = [cacheRoot, ...left.map((path) => join(projectRoot, path))];
  cpSync(projectRoot, copy, { recursive: true, filter: (path) => !paths.includes(path) });
  for (const path of built) cpSync(join(projectRoot, path), join(copy, path), { recursive: true });
  return copy;
}

/** A repository of the working tree as it is now. Its revision is compiled in, so equal trees get the same. */
export async function cloneCheckout(): Promise<{ folder: string; revision: string }> {
  const folder = copyCheckout();
  const date = '2000-01-01T00:00Z';
  const git = execa({ cwd: folder, env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } });
  await git`git init`;
  await git`git add .`;
  await git`git -c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m test`;
  return { folder, revision: (await git`git rev-parse HEAD`).stdout };
}

export function downloadFolder(name: string): string {
  const folder = downloaded(name);
  if (!folder) throw new Error(`${name} is not set up. Run \`npm run test:full\` with micromamba on PATH.`);
  return realpathSync(folder);
}

/** A stranger's variables, with the Node in the folder `node`, and with ccache. */
export function installerEnvironment(node: string): Record<string, string | undefined> {
  // `npm run` lends us the checkout's tools, which would hide one that the package lacks.
  const path = String(process.env.PATH)
    .split(delimiter)
    .filter((at) => !at.includes('node_modules'));
  return {
    PATH: [join(node, 'bin'), ...path].join(delimiter),
    npm_config_node_gyp: undefined,
    npm_config_nodedir: node,
    npm_config_prefer_offline: 'true',
    ROCPROF_TS_CACHE: realpathSync(cacheRoot),
    CMAKE_C_COMPILER_LAUNCHER: 'ccache',
    CMAKE_CXX_COMPILER_LAUNCHER: 'ccache',
    CCACHE_DIR: join(cacheRoot, 'ccache'),
    CCACHE_BASEDIR: '/',
    CCACHE_NOHASHDIR: '1',
  };
}
