// Environments of conda-forge packages.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './shell.mjs';

/**
 * @param {string} client
 * @param {string[]} packages
 * @param {string} folder
 */
export function createEnvironment(client, packages, folder) {
  run([client, 'create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]);
  // The bundle needs the licences, which the client keeps only in a cache of its own.
  const records = join(folder, 'conda-meta');
  for (const file of readdirSync(records).filter((name) => name.endsWith('.json'))) {
    const { name, link } = JSON.parse(readFileSync(join(records, file), 'utf8'));
    const licences = join(link.source, 'info/licenses');
    if (existsSync(licences)) cpSync(licences, join(folder, 'licenses', name), { recursive: true });
  }
}
