// node scripts/pack.mjs before|after: what `npm pack` runs around packing. The binaries are built in a folder of
// their own, for an old glibc. npm packs them from where the checkout's own stand, so those are set aside meanwhile.
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { download, downloaded } from '../tests/setup/downloads.mjs';
import { fail, root, run } from './common.mjs';
import { binariesIn, oldestGlibc } from './glibc.mjs';

const portable = join(root, 'build/portable');
const aside = join(root, 'build/aside');
const BINARIES = ['bin/rocprof-ts', 'build/lib'].map((path) => ({
  packed: join(root, path),
  own: join(aside, basename(path)),
}));

/** @param {string | undefined} compiler A conda-forge environment. Without one, the machine's compiler is used. */
function compile(compiler) {
  const folder = join(portable, compiler ? 'conda' : 'system');
  const env = { ...process.env, LDFLAGS: '-Wl,--strip-debug' };
  if (compiler) {
    const PATH = [process.env.PATH, join(compiler, 'bin')].join(delimiter);
    Object.assign(env, { PATH, CC: 'x86_64-conda-linux-gnu-gcc', CXX: 'x86_64-conda-linux-gnu-g++' });
  }
  const options = ['--log-level', 'warn', '--parallel', String(availableParallelism())];
  run([process.execPath, 'scripts/check-tools.mjs'], { env });
  run(['cmake-js', 'build', ...options, '--out', folder, `--CDROCPROF_TS_BIN=${folder}`], { env });
  return folder;
}

/**
 * conda-forge's compiler adds its own folder to each binary's search path.
 * @param {string} compiler
 */
function forget(compiler) {
  for (const binary of BINARIES.flatMap(({ packed }) => binariesIn(packed))) {
    // patchelf wipes the old path from the file only when it sets another.
    const patchelf = join(compiler, 'bin/patchelf');
    run([patchelf, '--set-rpath', '$ORIGIN', binary]);
    if (basename(binary) !== 'librocprof-ts-kokkos.so') run([patchelf, '--remove-rpath', binary]);
  }
}

function before() {
  if (!existsSync(join(root, 'node_modules/esbuild'))) {
    fail('building takes the devDependencies. Run `npm ci --include=dev` in the checkout first.');
  }
  try {
    download('portable-compiler');
  } catch (error) {
    fail(
      `cannot fetch conda-forge's compiler. To use this machine's, take the conda client off PATH.\n${error}`,
    );
  }
  const compiler = downloaded('portable-compiler');
  run(['npm', 'run', '--silent', 'build:dist']);
  const folder = compile(compiler);

  after(); // An earlier pack may have been cut short.
  mkdirSync(aside);
  for (const { packed, own } of BINARIES) {
    if (existsSync(packed)) renameSync(packed, own);
    cpSync(join(folder, basename(packed)), packed, { recursive: true });
  }
  if (compiler) forget(compiler);
  const glibc = oldestGlibc(...BINARIES.map(({ packed }) => packed));
  console.error(`The package's binaries need glibc ${glibc} or later.`);
}

function after() {
  if (!existsSync(aside)) return;
  for (const { packed, own } of BINARIES) {
    rmSync(packed, { recursive: true, force: true });
    if (existsSync(own)) renameSync(own, packed);
  }
  rmSync(aside, { recursive: true });
}

if (process.argv[2] === 'before') before();
else after();
