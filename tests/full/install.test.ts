// Every way of installing: the tarball, a git URL and the bundle. One `npm run bundle` makes the first and the last.
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { binariesIn } from '../../scripts/glibc.mjs';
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

const [oldest, lts, compiler] = ['node-oldest', 'node-lts', 'portable-compiler'].map(downloadFolder);
const manual = readFileSync(join(projectRoot, 'docs/install.md'), 'utf8');
const glibc = manual.match(/glibc 2\.\d+/)?.[0];

const INSTALLERS = [
  { major: 10, node: oldest, npm: join(oldest, 'bin/npm') },
  { major: 11, node: lts, npm: join(lts, 'bin/npm') },
  { major: 12, node: lts, npm: join(downloadFolder('npm-12'), 'package/bin/npm-cli.js') },
];

let checkout: { folder: string; revision: string };
let tarball: string;
let bundled: string;

beforeAll(async () => {
  checkout = await cloneCheckout();
  const inCheckout = execa({ cwd: checkout.folder, env: installerEnvironment(oldest) });
  await inCheckout`npm ci --include=dev`;
  bundled = (await inCheckout`npm run --silent bundle`).stdout;
  tarball = join(checkout.folder, `build/rocprof-ts-${version}.tgz`);
}, INSTALL_TIMEOUT_MS);

describe.for(INSTALLERS)('under npm $major', ({ major, node, npm }) => {
  /** A prefix that holds Node and npm, as those of nvm and conda do. */
  function newPrefix() {
    const prefix = join(tempFolder(), 'a prefix');
    mkdirSync(join(prefix, 'bin'), { recursive: true });
    symlinkSync(join(node, 'bin/node'), join(prefix, 'bin/node'));
    symlinkSync(npm, join(prefix, 'bin/npm'));
    return { prefix, bin: join(prefix, 'bin'), command: join(prefix, 'bin/rocprof-ts') };
  }

  const { prefix, bin, command } = newPrefix();
  const env = { PATH: bin, npm_config_prefix: prefix, npm_config_cache: tempFolder() };

  test('the tarball installs offline, with no scripts and no tools, and traces with no Node on PATH', async () => {
    const withNodeAlone = execa({ cwd: tempFolder(), env });
    expect((await withNodeAlone`npm --version`).stdout).toMatch(new RegExp(`^${major}\\.`));
    await withNodeAlone`npm install -g --offline --ignore-scripts ${tarball}`;
    expect(realpathSync(command)).toBe(join(prefix, 'lib/node_modules/rocprof-ts/bin/rocprof-ts'));
    await expectWorkingCommand([command]);
    expect((await execa`${command} --version`).stdout).toContain(`git_revision: ${checkout.revision}`);
  });

  test("the manual's command installs a git URL", { timeout: INSTALL_TIMEOUT_MS }, async () => {
    const { prefix, bin, command } = newPrefix();
    const line = String(manual.match(/^npm install .*git\+\S+/m));
    const env = installerEnvironment(node);
    await execa(line.replace(/git\+\S+/, `git+${pathToFileURL(checkout.folder)}`), {
      shell: true,
      cwd: tempFolder(),
      env: { ...env, PATH: `${bin}:${env.PATH}`, npm_config_prefix: prefix },
    });
    await expectWorkingCommand([command]);
    expect((await execa`${command} --version`).stdout).toContain(`git_revision: ${checkout.revision}`);
  });

  test('the library can be imported and required, and is typed', async () => {
    const cwd = tempFolder();
    writeFileSync(join(cwd, 'package.json'), '{}');
    await execa({ cwd, env })`npm install --offline --ignore-scripts ${tarball}`;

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

describe('the bundle', () => {
  const machine = tempFolder();
  const bundle = join(machine, 'a bundle');
  const command = join(bundle, 'bin/rocprof-ts');

  beforeAll(async () => {
    mkdirSync(bundle);
    await execa`tar -xzf ${bundled.split('\n')[0]} -C ${bundle} --strip-components=1`;
  });

  test('traces where the Node and the compiler that built it are out of reach', async () => {
    const hide = 'PATH=/usr/bin:/bin mount -t tmpfs -o mode=000 none';
    const script = `${hide} "$1"; ${hide} "$2"; shift 2; exec /usr/bin/unshare --map-user=1 "$@"`;
    const unshare = ['/usr/bin/unshare', '--map-root-user', '--mount', '/bin/sh', '-ec', script, 'sh'];
    await expectWorkingCommand([...unshare, lts, compiler, command]);
  });

  test('has the manual and the licences', () => {
    expect(readdirSync(bundle, { recursive: true })).toEqual(
      expect.arrayContaining(['docs/tutorial.md', 'LICENSE', 'dist/NOTICES', 'node/licenses/nodejs/LICENSE']),
    );
  });

  test("has the tarball's binaries, which name no folder of the machine that built them", () => {
    const binaries = ['bin', 'build'].flatMap((folder) => binariesIn(join(bundle, folder)));
    expect(binaries).toContain(command);
    const namesFolder = (path: string) =>
      [checkout.folder, compiler].some((it) => readFileSync(path).includes(it));
    expect(binaries.filter(namesFolder)).toEqual([]);
  });

  test('runs on a machine that has the glibc that the manual names, and nothing else', async () => {
    expect(bundled).toContain(`It needs ${glibc} or later`);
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
    expect(traced.stdout).toBe(glibc);
    expect(traced.stderr).not.toContain('cannot be preloaded');
    const query = await inOldMachine('query', '/run_results.capture', 'select name from kernels');
    expect(query.stdout).toContain('nothing(int*)');
  });
});
