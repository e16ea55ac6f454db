// `npm run bundle`, and its archive on machines that have neither Node nor a compiler.
import { copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';
import {
  cloneCheckout,
  downloadFolder,
  INSTALL_TIMEOUT_MS,
  installerEnvironment,
} from '../support/checkout.js';
import { buildApp, tempFolder, untraced } from '../support/index.js';
import { expectWorkingCommand } from '../support/installed.js';

const node = downloadFolder('node-lts');
const compiler = downloadFolder('portable-compiler');
const machine = tempFolder();
const bundle = join(machine, 'a bundle');
const command = join(bundle, 'bin/rocprof-ts');
const documented = readFileSync(join(projectRoot, 'docs/install.md'), 'utf8').match(/glibc 2\.\d+/)?.[0];
let printed: string;

beforeAll(async () => {
  const { folder } = await cloneCheckout();
  const stage = tempFolder();
  const inCheckout = execa({ cwd: folder, env: { ...installerEnvironment(node, stage), TMPDIR: stage } });
  await inCheckout`npm ci --include=dev --ignore-scripts`;
  printed = (await inCheckout`npm run --silent bundle`).stdout;
  mkdirSync(bundle);
  await execa`tar -xzf ${printed.split('\n')[0]} -C ${bundle} --strip-components=1`;
}, INSTALL_TIMEOUT_MS);

test('it traces where the Node and the compiler that built it are out of reach', async () => {
  const hide = 'PATH=/usr/bin:/bin mount -t tmpfs -o mode=000 none';
  const script = `${hide} "$1"; ${hide} "$2"; shift 2; exec /usr/bin/unshare --map-user=1 "$@"`;
  const unshare = ['/usr/bin/unshare', '--map-root-user', '--mount', '/bin/sh', '-ec', script, 'sh'];
  await expectWorkingCommand([...unshare, node, compiler, command]);
});

test('it has the manual', () => {
  expect(readFileSync(join(bundle, 'docs/tutorial.md'), 'utf8')).toContain('# Tutorial');
});

test('it needs the glibc that the docs name', () => {
  expect(printed).toContain(`It needs ${documented} or later`);
});

test('it runs on a machine that has that glibc and nothing else', async () => {
  await untraced([command, '-o', 'run', '-f', 'capture', '--', await buildApp('one_kernel')], {
    cwd: machine,
  });
  const sysroot = join(compiler, 'x86_64-conda-linux-gnu/sysroot');
  copyFileSync(join(sysroot, 'usr/bin/getconf'), join(machine, 'getconf'));
  const script = `mkdir -p lib64 proc dev tmp
    mount --bind "$0/lib64" lib64; mount --rbind /proc proc; mount --rbind /dev dev
    exec unshare --root=. "/a bundle/bin/rocprof-ts" "$@"`;
  const inOldMachine = (...words: string[]) =>
    execa('unshare', ['--map-root-user', '--mount', 'sh', '-ec', script, sysroot, ...words], {
      cwd: machine,
      env: { LD_BIND_NOW: '1', TMPDIR: '/tmp' },
    });

  const traced = await inOldMachine('--hip-trace', '--', '/getconf', 'GNU_LIBC_VERSION');
  expect(traced.stdout).toBe(documented);
  expect(traced.stderr).not.toContain('cannot be preloaded');
  const query = await inOldMachine('query', '/run_results.capture', 'select name from kernels');
  expect(query.stdout).toContain('nothing(int*)');
});

test('it holds the licences, and no build tool', () => {
  const files = readdirSync(bundle, { recursive: true, encoding: 'utf8' });
  expect(files).toEqual(expect.arrayContaining(['LICENSE', 'dist/NOTICES', 'node/licenses/nodejs/LICENSE']));
  expect(files.filter((file) => /cmake|\.(o|c|cpp)$/i.test(file))).toEqual([]);
});
