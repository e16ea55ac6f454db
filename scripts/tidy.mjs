// npm's `postinstall` script: removes what compiling left behind.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isCheckout, keepOnly, root } from './common.mjs';

if (!isCheckout) {
  keepOnly(join(root, 'build'), ['lib']);
  // Only a copy inside our own folder is ours to tidy.
  const sqlite = join(root, 'node_modules/better-sqlite3/build');
  if (existsSync(sqlite)) {
    keepOnly(sqlite, ['Release']);
    keepOnly(join(sqlite, 'Release'), ['better_sqlite3.node']);
  }
}
