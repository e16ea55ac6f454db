// Writes dist/NOTICES: the licences of the packages that are built into ours.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, root } from './common.mjs';

/** @param {string[]} path */
const read = (...path) => readFileSync(join(root, ...path), 'utf8');

/** @param {string} folder */
const dependenciesOf = (folder) => Object.keys(JSON.parse(read(folder, 'package.json')).dependencies ?? {});

/** What the sources import, with all that it depends on. */
function bundledPackages() {
  const imported = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => read('src', file).match(/(?<= from '|import\(')(@[\w-]+\/)?\w[\w.-]*(?=['/])/g) ?? []);
  const names = new Set(imported);
  for (const name of names) for (const other of dependenciesOf(join('node_modules', name))) names.add(other);
  return [...names].sort();
}

/** @param {string} name */
function notice(name) {
  const file = readdirSync(join(root, 'node_modules', name)).find((file) => /^licen[cs]e/i.test(file));
  if (!file) fail(`${name} is bundled, but has no licence file.`);
  return `== ${name} ==\n\n${read('node_modules', name, file).trim()}\n`;
}

// They include node-addon-api, whose headers both addons are compiled from. SQLite itself is in the public domain.
writeFileSync(join(root, 'dist/NOTICES'), bundledPackages().map(notice).join('\n'));
