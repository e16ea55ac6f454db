// The npm package, short of compiling it. tests/full installs it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { dependencies } from '../../../package.json';
import { projectRoot } from '../../setup/cache.mjs';
import { copyCheckout } from '../../support/checkout.js';
import { tempFolder } from '../../support/index.js';
import { linksOf, pages } from '../../support/manual.js';
import { pathWith } from '../../support/path.js';

const unpacked = tempFolder();
let files: string[];

beforeAll(async () => {
  const cwd = copyCheckout(['dist', 'build/lib', 'bin/rocprof-ts', 'node_modules/node-addon-api']);
  await execa({ cwd })`npm pkg delete scripts.prepare`; // dist/ is built already.
  const { stdout: tarball } = await execa({ cwd })`npm pack --silent`;
  await execa({ cwd })`tar -xzf ${tarball} -C ${unpacked} --strip-components=1`;
  files = (await execa({ cwd })`tar -tzf ${tarball}`).stdout.replaceAll(/^package\//gm, '').split('\n');
});

const read = (file: string) => readFileSync(join(unpacked, file), 'utf8');

test('it holds what an install needs, and no binary of this machine', () => {
  expect(
    files.filter((file) => !/^(dist|docs|native|schemas|node_modules\/node-addon-api)\//.test(file)).sort(),
  ).toEqual([
    'CHANGELOG.md',
    'CMakeLists.txt',
    'CONTRIBUTING.md',
    'LICENSE',
    'README.md',
    'bin/rocprof-ts.sh',
    'package.json',
    'scripts/check-tools.mjs',
    'scripts/common.mjs',
    'scripts/compile.mjs',
    'scripts/tidy.mjs',
  ]);
  expect(files.filter((file) => read(file).startsWith('\x7fELF'))).toEqual([]);
  expect(files).not.toContain('dist/cli.bytecode');
  expect(read('dist/NOTICES')).toMatch(/== commander ==[^=]*Permission is hereby granted/);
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

test('it depends on what dist/ loads and on what compiles the addon, and on no more', () => {
  const loaded = readdirSync(join(unpacked, 'dist'))
    .filter((file) => /\.c?js$/.test(file))
    .flatMap((file) => read(`dist/${file}`).match(/(?<=(?<![.\w])(require|import)\(")[^"/]+/g) ?? [])
    .filter((name) => !isBuiltin(name) && name !== '.');
  expect(new Set([...loaded, 'cmake-js', 'node-addon-api'])).toEqual(new Set(Object.keys(dependencies)));
});

test('it includes no ROCm header', () => {
  const sources = files.filter((file) => file.startsWith('native/'));
  expect(sources).toContain('native/tracer/hsa/abi.h');
  expect(sources.filter((file) => /#include [<"](hip|hsa|roc|rccl|amd|omp)/.test(read(file)))).toEqual([]);
});

/** Runs npm's first install script with only these commands on PATH. */
function preinstall(commands: string[]) {
  const PATH = pathWith(['node', ...commands]);
  const script = JSON.parse(read('package.json')).scripts.preinstall;
  return execa(script, {
    shell: true,
    cwd: unpacked,
    env: { PATH, npm_lifecycle_event: 'preinstall' },
    reject: false,
  });
}

test.for([
  [['cmake', 'make'], 'without a C++ compiler (g++ or clang++) on PATH'],
  [['g++', 'make'], 'without CMake on PATH'],
  [['g++'], 'without CMake and make on PATH'],
  [['g++', 'cmake', 'make'], 'cannot link libstdc++ statically'], // It has no assembler and no linker.
] as const)('with only %s, the install says what to install', async ([commands, cause]) => {
  const { exitCode, stderr } = await preinstall([...commands]);
  expect(exitCode).toBe(1);
  expect(stderr).toContain(cause);
  expect(stderr).toContain('apt-get install g++ cmake make');
});

test('with those, an assembler and a linker, it goes on', async () => {
  const { exitCode, stderr } = await preinstall(['g++', 'cmake', 'make', 'as', 'ld']);
  expect(exitCode, stderr).toBe(0);
});

test('installed without scripts, the command says how to compile it', async () => {
  const { exitCode, stderr } = await execa({ reject: false })`${unpacked}/bin/rocprof-ts.sh --version`;
  expect(exitCode).toBe(1);
  expect(stderr).toContain('npm rebuild -g rocprof-ts');
});

test('linked to a checkout, the command is the one that was built', async () => {
  expect((await execa`${projectRoot}/bin/rocprof-ts.sh --version`).stdout).toContain('git_revision');
});

test('in a checkout, the install scripts leave compiling to `npm run build`', async () => {
  const cwd = copyCheckout();
  const { preinstall, install, postinstall } = JSON.parse(read('package.json')).scripts;
  const env = { PATH: pathWith(['node']), npm_lifecycle_event: 'preinstall' };
  await execa(`${preinstall} && ${install} && ${postinstall}`, { shell: true, cwd, env });
  expect(readdirSync(cwd)).not.toContain('build');
});
