// node tests/setup/where.mjs NAME: prints the folder of a download, or nothing if it is not in the cache.
import { realpathSync } from 'node:fs';
import { downloaded } from './downloads.mjs';

const folder = downloaded(process.argv[2]);
if (folder) console.log(realpathSync(folder));
