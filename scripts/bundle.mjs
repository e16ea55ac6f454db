// Makes one archive that runs wherever it is unpacked: the npm package, and conda-forge's Node.
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { downloaded } from '../tests/setup/downloads.mjs';
import { fail, outputOf, root, run } from './common.mjs';
import { oldestGlibc } from './glibc.mjs';

const node = realpathSync(
  (downloaded('portable-compiler') && downloaded('node-lts')) ??
    fail(
      'the bundle takes Node and a compiler from conda-forge. Put micromamba, mamba or conda on PATH, and run `npm run bundle`.',
    ),
);

const build = join(root, 'build');
mkdirSync(build, { recursive: true });
const tarball = outputOf(['npm', 'pack', '--silent', '--pack-destination', build]).trim();

const name = `${basename(tarball, '.tgz')}-linux-x64`;
const stage = mkdtempSync(join(tmpdir(), 'rocprof-ts-bundle-'));
const folder = join(stage, name);
process.on('exit', () => rmSync(stage, { recursive: true }));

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

mkdirSync(folder);
run(['tar', '-xzf', join(build, tarball), '-C', folder, '--strip-components=1']);
addNode();
// The first run keeps the bytecode, which a bundle's users may have no right to do.
outputOf([join(folder, 'bin/rocprof-ts'), '--version']);

const archive = join(build, `${name}.tar.gz`);
run(['tar', '--owner=0', '--group=0', '-czf', archive, '-C', stage, name]);
const nodeVersion = outputOf([join(folder, 'node/bin/node'), '--version']).trim();
const size = Math.round(statSync(archive).size / 2 ** 20);
console.log(
  `${archive}\n${size} MiB, with Node ${nodeVersion}. It needs glibc ${oldestGlibc(folder)} or later.`,
);
