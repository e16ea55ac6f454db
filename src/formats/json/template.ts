import type { ByteWriter } from '../../base/bytes/byte-writer';
import { NUMBER_BYTES, putInteger, type TimestampPrinter } from '../../base/bytes/decimal';
import { putAddress } from '../../base/bytes/hexadecimal';
import { Phrase } from '../../base/bytes/phrase';
import { type Batch, type Column, TABLES, type Table } from '../../model/batch';
import { agentHandle } from '../rocprofv3/agents';

export enum As {
  Integer,
  Time,
  Handle,
  Address,
  /** The external id of the range that the column names, or 0 outside any range. */
  Rename,
}

/** A place in a record that a column fills. */
export interface Hole<T extends Table> {
  readonly column: Column<T>;
  readonly as: As;
  /** For `As.Rename`: the ids by name. */
  readonly values?: Float64Array;
}

/** A record's text, in order. */
export type Parts<T extends Table> = readonly (string | Hole<T>)[];

/** A tag for template literals. It splices nested parts, and drops white space, so that a layout can breathe. */
export function parts<T extends Table>(
  texts: TemplateStringsArray,
  ...inserts: readonly (number | Hole<T> | Parts<T>)[]
): Parts<T> {
  return texts.flatMap((text, i) => {
    const insert = inserts[i] ?? [];
    return [text.replace(/\s+/g, ''), typeof insert === 'number' ? String(insert) : insert].flat();
  });
}

const NULL = new Phrase('null');
const NO_VALUES = new Float64Array(0);

/** Lays one sort of record: text that was encoded once, between the cells of a row. */
export class Template<T extends Table> {
  private readonly fields: { lead: Phrase; column: number; as: As; values: Float64Array }[] = [];
  private readonly tail: Phrase;
  private readonly room: number;
  private readonly range: number;

  constructor(
    table: T,
    layout: Parts<T>,
    private readonly clock: TimestampPrinter,
  ) {
    const columns: readonly string[] = TABLES[table];
    this.range = columns.indexOf('range');
    let text = '';
    for (const part of layout) {
      if (typeof part === 'string') {
        text += part;
        continue;
      }
      const { column, as, values = NO_VALUES } = part;
      this.fields.push({ lead: new Phrase(text), column: columns.indexOf(column), as, values });
      text = '';
    }
    this.tail = new Phrase(text);
    this.room = this.fields.reduce((sum, { lead }) => sum + lead.length + NUMBER_BYTES, this.tail.length);
  }

  /** `columns` come from `columnsOf`. */
  write(out: ByteWriter, columns: readonly Float64Array[], row: number): void {
    const { fields, clock } = this;
    let at = out.reserve(this.room);
    const { view } = out;
    for (let i = 0; i < fields.length; i++) {
      const { lead, column, as, values } = fields[i];
      const cell = columns[column][row];
      at = lead.put(view, at);
      if (as === As.Handle) at = putInteger(view, at, agentHandle(cell));
      else if (as === As.Address) at = putAddress(view, at, cell);
      else if (Number.isNaN(cell)) at = NULL.put(view, at);
      else if (as === As.Time) at = clock.put(view, at, cell);
      else if (as === As.Integer) at = putInteger(view, at, cell);
      else at = putInteger(view, at, columns[this.range][row] ? values[cell | 0] : 0);
    }
    out.commit(this.tail.put(view, at));
  }
}

export function columnsOf<T extends Table>(table: T, batch: Batch<T>): Float64Array[] {
  return (TABLES[table] as readonly Column<T>[]).map((column) => batch[column]);
}
