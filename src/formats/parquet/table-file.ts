// One Parquet file while it is written. Rows wait in columns until they fill a row group.
import { ByteWriter as PageBuffer } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { BATCH_ROWS } from '../../model/batch';
import { GROUP_ROWS, PHYSICAL_TYPES, type RowGroup, writeChunk } from './chunk';
import type { Columns, Rows } from './columns';

const MAGIC = 'PAR1';
const NO_CELLS = new Float64Array(0);
const STRING = { converted_type: 'UTF8', logical_type: { type: 'STRING' } } as const;

export class TableFile<B extends Rows> {
  private readonly groups: RowGroup[] = [];
  /** The cells of the next row group, by column. A constant column keeps only its number. */
  private readonly waiting: (Float64Array | number)[];
  private rows = 0;

  constructor(
    private readonly out: ByteWriter,
    private readonly columns: Columns<B>,
  ) {
    this.waiting = Object.values(columns).map(({ cells }) => (typeof cells === 'number' ? cells : NO_CELLS));
    out.text(MAGIC);
  }

  /** Adds the batch's rows, or only those that `chosen` lists in ascending order. */
  add(batch: B, chosen?: Int32Array): void {
    const count = chosen?.length ?? batch.length;
    if (count === 0) return;
    if (this.rows + count > GROUP_ROWS) this.writeGroup();
    for (const [index, { cells }] of Object.values(this.columns).entries()) {
      if (typeof cells === 'number') continue;
      const to = this.roomIn(index, this.rows + count);
      if (chosen && count < batch.length) copyChosen(cells(batch), chosen, to, this.rows);
      else to.set(cells(batch).subarray(0, count), this.rows);
    }
    this.rows += count;
  }

  finish(): void {
    if (this.rows > 0) this.writeGroup();
    // Every column may be null, so that all files of a table have one schema.
    const fields = Object.entries(this.columns).map(([name, { type }]) => ({
      name,
      type: PHYSICAL_TYPES[type],
      repetition_type: 'OPTIONAL' as const,
      ...(type === 'text' && STRING),
    }));
    const footer = new PageBuffer();
    writeMetadata(footer, {
      version: 2,
      created_by: 'rocprof-ts',
      schema: [{ name: 'schema', num_children: fields.length }, ...fields],
      num_rows: this.groups.reduce((sum, { num_rows }) => sum + num_rows, 0n),
      row_groups: this.groups,
      metadata_length: 0,
    });
    this.out.bytes(footer.getBytes());
    this.out.text(MAGIC);
  }

  /**
   * Grows a column to hold `rows`. The first batch gets only the room that it needs, as a run may have thousands of
   * tables.
   */
  private roomIn(column: number, rows: number): Float64Array {
    const cells = this.waiting[column] as Float64Array;
    if (rows <= cells.length) return cells;
    const larger = new Float64Array(cells.length > 0 ? GROUP_ROWS : rows);
    larger.set(cells);
    this.waiting[column] = larger;
    return larger;
  }

  private writeGroup(): void {
    const { out, rows } = this;
    const chunks = Object.entries(this.columns).map(([name, column], index) =>
      writeChunk(out, name, column, this.waiting[index], rows),
    );
    this.groups.push({
      columns: chunks.map((meta_data) => ({ file_offset: 0n, meta_data })),
      total_byte_size: chunks.reduce((sum, chunk) => sum + chunk.total_uncompressed_size, 0n),
      num_rows: BigInt(rows),
    });
    this.rows = 0;
  }
}

function copyChosen(from: Float64Array, chosen: Int32Array, to: Float64Array, at: number): void {
  for (let i = 0; i < chosen.length; i++) to[at + i] = from[chosen[i]];
}

/** Some of the rows of a table that is held in a list. */
export interface Slice extends Rows {
  readonly first: number;
}

export function writeList(out: ByteWriter, columns: Columns<Slice>, length: number): void {
  const file = new TableFile(out, columns);
  for (let first = 0; first < length; first += BATCH_ROWS)
    file.add({ first, length: Math.min(BATCH_ROWS, length - first) });
  file.finish();
}
