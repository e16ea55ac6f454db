// node scripts/bundle.mjs NODE COMPILER: makes one archive that runs wherever it is unpacked.
// Both arguments are conda-forge environments, whose binaries ask for an older glibc than this machine's.
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { fail, keepOnly, outputOf, root, run } from './common.mjs';
import { binariesIn, oldestGlibc } from './glibc.mjs';

const [node, compiler] = process.argv.slice(2);
if (!node || !compiler)
  fail(
    'the bundle takes Node and a compiler from conda-forge. Put micromamba, mamba or conda on PATH, and run `npm run bundle`.',
  );

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const name = `rocprof-ts-${version}-linux-x64`;
const stage = mkdtempSync(join(tmpdir(), 'rocprof-ts-bundle-'));
const folder = join(stage, name);
process.on('exit', () => rmSync(stage, { recursive: true }));

const env = {
  ...process.env,
  PATH: [join(node, 'bin'), process.env.PATH, join(compiler, 'bin')].join(delimiter),
  CC: 'x86_64-conda-linux-gnu-gcc',
  CXX: 'x86_64-conda-linux-gnu-g++',
  npm_config_nodedir: node,
  npm_config_build_from_source: 'true', // A downloaded better-sqlite3 may ask for a newer glibc.
};

function install() {
  const tarball = outputOf(['npm', 'pack', '--silent', '--pack-destination', stage]).trim();
  run(['npm', 'install', '--global', '--prefix', stage, join(stage, tarball)], { env });
  renameSync(join(stage, 'lib/node_modules/rocprof-ts'), folder);
}

function removeBuildTools() {
  const unused = ['dependencies.cmake-js', 'dependencies.node-addon-api', 'bundleDependencies'];
  run(['npm', 'pkg', 'delete', 'scripts', 'devDependencies', ...unused], { cwd: folder, env });
  run(['npm', 'prune', '--ignore-scripts', '--no-package-lock'], { cwd: folder, env });
  for (const path of ['CMakeLists.txt', 'scripts']) rmSync(join(folder, path), { recursive: true });
  // The protocol's headers specify version 1 of the capture, so the manual links to them.
  keepOnly(join(folder, 'native'), ['protocol']);
  keepOnly(join(folder, 'node_modules/better-sqlite3'), ['LICENSE', 'build', 'lib', 'package.json']);
}

/** The compiler adds its own folder to each binary's search path. */
function forgetCompiler() {
  for (const binary of binariesIn(folder)) {
    const needsTracer = basename(binary) === 'librocprof-ts-kokkos.so';
    run(['patchelf', ...(needsTracer ? ['--set-rpath', '$ORIGIN'] : ['--remove-rpath']), binary], { env });
  }
}

/** Into node/, where the stub looks first, with the libraries that it finds beside itself. */
function addNode() {
  const program = join(node, 'bin/node');
  const loaded = outputOf(['ldd', program]).match(/(?<==> ).*(?= \(0x)/g) ?? [];
  const libraries = loaded.filter((path) => resolve(path).startsWith(resolve(node)));
  for (const part of ['bin', 'lib']) mkdirSync(join(folder, 'node', part), { recursive: true });
  copyFileSync(program, join(folder, 'node/bin/node'));
  for (const library of libraries) copyFileSync(library, join(folder, 'node/lib', basename(library)));
  for (const licences of ['licenses', 'share/licenses']) {
    cpSync(join(node, licences), join(folder, 'node/licenses'), { recursive: true });
  }
}

install();
removeBuildTools();
forgetCompiler();
addNode();

const archive = join(root, 'build', `${name}.tar.gz`);
mkdirSync(join(root, 'build'), { recursive: true });
run(['tar', '--owner=0', '--group=0', '-czf', archive, '-C', stage, name]);
const nodeVersion = outputOf([join(folder, 'node/bin/node'), '--version']).trim();
const size = Math.round(statSync(archive).size / 2 ** 20);
console.log(
  `${archive}\n${size} MiB, with Node ${nodeVersion}. It needs glibc ${oldestGlibc(folder)} or later.`,
);
