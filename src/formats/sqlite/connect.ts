// Opens SQLite databases without file locks, which Lustre and NFS mounts may lack.
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import Sqlite from 'better-sqlite3';
import { memoized } from '../../base/memoized';

/**
 * Only a URI turns locks off, and better-sqlite3 takes URIs only if SQLITE_USE_URI was 1 when it first opened a
 * database. A program that uses us as a library may have done that already, or may call us on a worker thread,
 * which cannot set variables.
 */
const takesUris = memoized<void, boolean>(() => {
  const { env } = process;
  const before = env.SQLITE_USE_URI;
  env.SQLITE_USE_URI = '1';
  try {
    new Sqlite('file::memory:', { readonly: true }).close();
    return true;
  } catch {
    return false;
  } finally {
    if (before === undefined) delete env.SQLITE_USE_URI;
    else env.SQLITE_USE_URI = before;
  }
});

/** better-sqlite3 would trim the spaces that a relative path begins with. Resolving it would garble a working folder that is not UTF-8. */
function nameOf(path: string, parameters?: string): string {
  const plain = isAbsolute(path) ? path : `./${path}`;
  return takesUris() && parameters ? `file:${encodeURIComponent(plain)}?${parameters}` : plain;
}

/** Nobody else knows of a draft, so it needs no lock. */
export function openDraft(path: string): Sqlite.Database {
  return new Sqlite(nameOf(path, 'vfs=unix-none'));
}

/** An empty database in memory. */
export function openScratch(): Sqlite.Database {
  // The first database that is opened settles whether later ones may be URIs.
  takesUris();
  return new Sqlite(':memory:');
}

/** A journal beside a database shows that a program is changing it. Only then are locks needed. */
export function nameToRead(path: string): string {
  const real = realpathSync.native(path, 'buffer');
  const hasJournal = ['-journal', '-wal'].some((end) => existsSync(Buffer.concat([real, Buffer.from(end)])));
  return nameOf(path, hasJournal ? undefined : 'immutable=1');
}

export function openToRead(path: string): Sqlite.Database {
  return new Sqlite(nameToRead(path), { readonly: true });
}
