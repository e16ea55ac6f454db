// The npm package, with the checkout's own binaries. tests/full builds the portable ones, and installs it.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { packages } from '../../../package-lock.json';
import { projectRoot } from '../../setup/cache.mjs';
import { copyCheckout } from '../../support/checkout.js';
import { tempFolder } from '../../support/index.js';
import { expectWorkingCommand } from '../../support/installed.js';
import { linksOf, pages } from '../../support/manual.js';
import { pathWith } from '../../support/path.js';

const unpacked = tempFolder();
let files: string[];

beforeAll(async () => {
  const cwd = copyCheckout(['dist', 'build/lib', 'bin/rocprof-ts']);
  const { stdout: tarball } = await execa({ cwd })`npm pack --silent --ignore-scripts`;
  await execa({ cwd })`tar -xzf ${tarball} -C ${unpacked} --strip-components=1`;
  files = (await execa({ cwd })`tar -tzf ${tarball}`).stdout.replaceAll(/^package\//gm, '').split('\n');
});

const read = (file: string) => readFileSync(join(unpacked, file), 'utf8');

/** A copy of the package, where `npm install -g` puts it. */
function install() {
  const prefix = tempFolder();
  const root = join(prefix, 'lib/node_modules/rocprof-ts');
  cpSync(unpacked, root, { recursive: true });
  mkdirSync(join(prefix, 'bin'));
  return { command: join(root, 'bin/rocprof-ts'), dist: join(root, 'dist'), node: join(prefix, 'bin/node') };
}

test('it holds the command, the manual and the licences', () => {
  expect(
    files.filter((file) => !/^(dist|docs|native\/protocol|schemas|build\/lib)\//.test(file)).sort(),
  ).toEqual(['CHANGELOG.md', 'CONTRIBUTING.md', 'LICENSE', 'README.md', 'bin/rocprof-ts', 'package.json']);
  expect(files.filter((file) => file.includes('.bytecode'))).toEqual([]);
  for (const name of ['commander', 'better-sqlite3', 'node-addon-api'])
    expect(read('dist/NOTICES')).toMatch(new RegExp(`== ${name} ==[^=]*Permission is hereby granted`));
});

test("the manual's links lead to files of the package", () => {
  const targets = pages.flatMap((page) =>
    linksOf(page)
      .filter((link) => !/^(\w+:|#)/.test(link))
      .map((link) => ({ from: page.path, to: join(dirname(page.path), link.split('#')[0]) })),
  );
  expect(targets).toContainEqual({ from: 'README.md', to: 'docs/report-page.png' });
  expect(targets.filter(({ to }) => !existsSync(join(unpacked, to)))).toEqual([]);
});

test('it has no install script, and needs no other package', () => {
  const { scripts, dependencies } = JSON.parse(read('package.json'));
  expect(Object.keys(scripts).filter((name) => name.endsWith('install'))).toEqual([]);
  expect(dependencies).toBeUndefined();
  const loaded = readdirSync(join(unpacked, 'dist'))
    .filter((file) => /\.c?js$/.test(file))
    .flatMap((file) => read(`dist/${file}`).match(/(?<=(?<![.\w'])(require|import)\(")[^"]+/g) ?? []);
  expect(loaded).toContain('./yaml.cjs');
  // The last is text, in code that ajv can generate.
  const isThere = (name: string) =>
    isBuiltin(name) || files.includes(join('dist', name)) || name === 'ajv/dist/runtime/validation_error';
  expect(loaded.filter((name) => !isThere(name))).toEqual([]);
});

// npm drops this key when it rewrites the lockfile. Without it, `npm ci` runs node-gyp, which needs Python and
// downloads Node's headers, to build nothing.
test('the lockfile has `"gypfile": false` for better-sqlite3', () => {
  expect(packages['node_modules/better-sqlite3']).toHaveProperty('gypfile', false);
});

test('no source includes a ROCm header', async () => {
  const { exitCode, stdout } = await execa({
    cwd: projectRoot,
    reject: false,
  })`grep -rE ${'#include [<"](hip|hsa|roc|rccl|amd|omp)'} native`;
  expect([exitCode, stdout]).toEqual([1, '']);
});

describe('the command', () => {
  test("works with the Node of npm's prefix", async () => {
    const { command, node } = install();
    symlinkSync(process.execPath, node);
    await expectWorkingCommand([command]);
  });

  test('takes the Node on PATH otherwise, and says so if there is none', async () => {
    const { command } = install();
    const version = (commands: string[]) =>
      execa({ env: { PATH: pathWith(commands) }, reject: false })`${command} --version`;
    expect((await version(['node'])).stdout).toContain('git_revision');
    expect(await version([])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('Put version 20.5 or later on PATH'),
    });
  });

  test.for(['18.20.4', '20.4.0'])('refuses a stand-in for Node %s', async (version) => {
    const { command, node } = install();
    writeFileSync(`${node}.cjs`, `Object.defineProperty(process.versions, 'node', { value: '${version}' });`);
    writeFileSync(node, `#!/bin/sh\nexec '${process.execPath}' -r "$0.cjs" "$@"\n`, { mode: 0o755 });
    const { exitCode, stderr } = await execa({ reject: false })`${command} -- true`;
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(
      new RegExp(`^rocprof-ts: error: .* is Node ${version}, which is too old.*20.5 or later.*$`),
    );
  });
});

describe('bytecode', () => {
  const keptIn = (folder: string) =>
    readdirSync(folder)
      .filter((name) => name.includes('.bytecode'))
      .map((name) => join(folder, name));
  const ONE_FILE = [expect.stringMatching(/\.bytecode$/)];

  test('is kept once by runs that start together, is used, and is made again if damaged', async () => {
    const { command, dist } = install();
    const run = () => execa`${command} --version`;
    await Promise.all([run(), run(), run(), run()]);
    expect(keptIn(dist)).toEqual(ONE_FILE);
    const [path] = keptIn(dist);
    const { mtimeMs, size } = statSync(path);
    await run();
    expect(statSync(path).mtimeMs).toBe(mtimeMs);

    writeFileSync(path, readFileSync(path).subarray(0, size / 2));
    await run();
    expect(keptIn(dist)).toEqual([]);
    writeFileSync(`${path}.draft`, '');
    utimesSync(`${path}.draft`, 0, 0);
    await run();
    expect(keptIn(dist)).toEqual([path]);
  });

  test("of a read-only package goes to the user's cache, if there is one", async () => {
    const { command, dist } = install();
    const script = 'mount --bind -o ro "$1" "$1"; exec "$0" --version';
    const run = (HOME: string) =>
      execa({
        env: { HOME, XDG_CACHE_HOME: undefined },
      })`unshare --map-root-user --mount sh -ec ${script} ${command} ${dist}`;
    const home = tempFolder();
    expect(await run(join(home, 'missing'))).toMatchObject({
      stdout: expect.stringContaining('git_revision'),
      stderr: '',
    });
    expect(readdirSync(home)).toEqual([]);
    await run(home);
    expect(keptIn(join(home, '.cache/rocprof-ts'))).toEqual(ONE_FILE);
  });
});

/** What a build does first, with only these commands on PATH. */
function checkTools(commands: string[]) {
  const env = { PATH: pathWith(commands) };
  return execa({ cwd: projectRoot, env, reject: false })`${process.execPath} scripts/check-tools.mjs`;
}

test.for([
  [['cmake', 'make'], 'without a C++ compiler (g++ or clang++) on PATH'],
  [['g++', 'make'], 'without CMake on PATH'],
  [['g++'], 'without CMake and make on PATH'],
  [['g++', 'cmake', 'make'], 'cannot link libstdc++ statically'], // It has no assembler and no linker.
] as const)('with only %s, a build says what to install', async ([commands, cause]) => {
  const { exitCode, stderr } = await checkTools([...commands]);
  expect(exitCode).toBe(1);
  expect(stderr).toContain(cause);
  expect(stderr).toContain('apt-get install g++ cmake make');
});

test('with those, an assembler and a linker, it goes on', async () => {
  const { exitCode, stderr } = await checkTools(['g++', 'cmake', 'make', 'as', 'ld']);
  expect(exitCode, stderr).toBe(0);
});
