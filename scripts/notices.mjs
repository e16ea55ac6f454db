// Writes dist/NOTICES: the licences of the packages that esbuild copied into dist/.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, root } from './common.mjs';

/** @param {string[]} path */
const read = (...path) => readFileSync(join(root, ...path), 'utf8');

/** @param {string} folder */
const dependenciesOf = (folder) => Object.keys(JSON.parse(read(folder, 'package.json')).dependencies ?? {});

/** What the sources import and npm does not install, with all that it depends on. */
function bundledPackages() {
  const installed = dependenciesOf('.');
  const imported = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => read('src', file).match(/(?<= from '|import\(')(@[\w-]+\/)?\w[\w.-]*(?=['/])/g) ?? []);
  const names = new Set(imported.filter((name) => !installed.includes(name)));
  for (const name of names) for (const other of dependenciesOf(join('node_modules', name))) names.add(other);
  return [...names].sort();
}

/** @param {string} name */
function notice(name) {
  const file = readdirSync(join(root, 'node_modules', name)).find((file) => /^licen[cs]e/i.test(file));
  if (!file) fail(`${name} is bundled, but has no licence file. Make it an external dependency.`);
  return `== ${name} ==\n\n${read('node_modules', name, file).trim()}\n`;
}

// The addon is compiled from node-addon-api's headers.
writeFileSync(join(root, 'dist/NOTICES'), [...bundledPackages(), 'node-addon-api'].map(notice).join('\n'));
