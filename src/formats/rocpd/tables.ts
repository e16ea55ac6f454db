import type { Database } from 'better-sqlite3';
import { numberIn, textIn } from '../rocprofv3/loose';
import { StoredTables } from '../sqlite/tables';

/** The tables whose names share a suffix. */
export class Tables extends StoredTables {
  /** The text with an id, or else an empty one. */
  readonly string = this.lookUp('SELECT string FROM {string} WHERE id = ?', textIn);
  /** The system's number for the thread with an id, or else NaN. */
  readonly thread = this.lookUp(
    'SELECT tid FROM {info_thread} WHERE id = ?',
    (tid) => numberIn(tid) || Number.NaN,
  );

  constructor(sqlite: Database, scanner: Database, suffix: string) {
    super(sqlite, scanner, (table) => `rocpd_${table}${suffix}`);
  }
}
