// `npm install -g`, of the tarball and of a git URL, under the oldest Node and the long-term release.
import { readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';
import {
  cloneCheckout,
  downloadFolder,
  INSTALL_TIMEOUT_MS,
  installerEnvironment,
} from '../support/checkout.js';
import { buildApp, tempFolder, untraced } from '../support/index.js';
import { expectWorkingCommand } from '../support/installed.js';

const USES_LIBRARY = `new TracedRun(process.argv.slice(2))
  .subscribe('KERNEL_DISPATCH', (event) => console.log(event.kernelName), ['KERNEL_DISPATCH_COMPLETE'])
  .start();`;

const USES_TYPES = `import { listKinds } from 'rocprof-ts';
export const name: string = listKinds()[0].name;
// @ts-expect-error
export const id: string = listKinds()[0].id;`;

let checkout: { folder: string; revision: string };
beforeAll(async () => {
  checkout = await cloneCheckout();
});

let packed: Promise<string> | undefined;
async function pack(): Promise<string> {
  const inCheckout = execa({ cwd: checkout.folder });
  await inCheckout`npm ci --include=dev --ignore-scripts --prefer-offline`;
  return join(checkout.folder, (await inCheckout`npm pack --silent`).stdout);
}

const sources = {
  tarball: () => (packed ??= pack()),
  git: () => `git+${pathToFileURL(checkout.folder)}`,
};

describe.for([
  ['tarball', 'node-oldest'],
  ['git', 'node-oldest'],
  ['tarball', 'node-lts'],
  ['git', 'node-lts'],
] as const)('from %s under %s', ([source, nodeName]) => {
  const prefix = join(tempFolder(), 'a prefix');
  const command = join(prefix, 'bin/rocprof-ts');
  const installed = join(prefix, 'lib/node_modules/rocprof-ts');
  const node = downloadFolder(nodeName);
  const env = { ...installerEnvironment(node, dirname(prefix)), npm_config_prefix: prefix };

  beforeAll(async () => {
    await execa({ cwd: tempFolder(), env })`npm install -g ${await sources[source]()}`;
  }, INSTALL_TIMEOUT_MS);

  test('the command traces, with no Node on PATH', () => expectWorkingCommand([command]));

  test('the command is the stub itself, and knows its revision', async () => {
    expect(realpathSync(command)).toBe(join(installed, 'bin/rocprof-ts'));
    expect((await execa`${command} --version`).stdout).toContain(`git_revision: ${checkout.revision}`);
  });

  test('no object and no development tool stays', () => {
    const files = readdirSync(installed, { recursive: true, encoding: 'utf8' });
    expect(files.filter((file) => /\.[oa]$|CMakeCache|node_modules\/(esbuild|vitest)$/.test(file))).toEqual(
      [],
    );
  });

  test('the library can be imported and required, and is typed', async () => {
    const cwd = tempFolder();
    writeFileSync(join(cwd, 'package.json'), '{}');
    await execa({ cwd, env })`npm link --ignore-scripts rocprof-ts`;

    const app = await buildApp('one_kernel');
    for (const [extension, load] of [
      ['m', "import { TracedRun } from 'rocprof-ts';"],
      ['c', "const { TracedRun } = require('rocprof-ts');"],
    ]) {
      writeFileSync(join(cwd, `run.${extension}js`), load + USES_LIBRARY);
      writeFileSync(join(cwd, `types.${extension}ts`), USES_TYPES);
      const run = await untraced([join(node, 'bin/node'), `run.${extension}js`, app], { cwd });
      expect([run.exitCode, run.stdout], run.stderr).toEqual([0, 'nothing(int*)\n']);
    }

    const modules = join(projectRoot, 'node_modules');
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--types', 'node'];
    await execa({ cwd })`${modules}/.bin/tsc ${flags} --typeRoots ${modules}/@types types.mts types.cts`;
  });
});
