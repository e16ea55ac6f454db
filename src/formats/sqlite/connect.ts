// Opens SQLite databases without file locks, which Lustre and NFS mounts may lack.
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import Sqlite from 'better-sqlite3';
import { SQLITE_ADDON } from '../../base/paths';

/** Opens a path or a URI, with our own build of better-sqlite3's addon: see native/sqlite. */
export function connect(name: string, options?: Sqlite.Options): Sqlite.Database {
  return new Sqlite(name, { ...options, nativeBinding: SQLITE_ADDON });
}

/** better-sqlite3 would trim the spaces that a relative path begins with. Resolving it would garble a working folder that is not UTF-8. */
function nameOf(path: string, parameters?: string): string {
  const plain = isAbsolute(path) ? path : `./${path}`;
  return parameters ? `file:${encodeURIComponent(plain)}?${parameters}` : plain;
}

/** Nobody else knows of a draft, so it needs no lock. */
export function openDraft(path: string): Sqlite.Database {
  return connect(nameOf(path, 'vfs=unix-none'));
}

/** An empty database in memory. */
export function openScratch(): Sqlite.Database {
  return connect(':memory:');
}

/** A journal beside a database shows that a program is changing it. Only then are locks needed. */
export function nameToRead(path: string): string {
  const real = realpathSync.native(path, 'buffer');
  const hasJournal = ['-journal', '-wal'].some((end) => existsSync(Buffer.concat([real, Buffer.from(end)])));
  return nameOf(path, hasJournal ? undefined : 'immutable=1');
}

export function openToRead(path: string): Sqlite.Database {
  return connect(nameToRead(path), { readonly: true });
}
