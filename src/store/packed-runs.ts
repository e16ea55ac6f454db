// Sorted rows in few bytes, so that one thread can sort them and another merge them with many more.
import { BATCH_ROWS } from '../model/batch';
import type { BlockFile, Place } from './blocks';
import { decodeColumns, encodeColumns, mostEncodedBytes, Predictor } from './column-codec';
import { Cells, type Run } from './sorted-runs';

/** A merge holds one block of every run. */
const BLOCK_ROWS = BATCH_ROWS / 4;

export type PackedRun = readonly { readonly rows: number; readonly bytes: Uint8Array }[];

/** It is smallest if the first column ascends, and the second stays near the first. */
export function packRun<C extends string>(
  batches: Iterable<Readonly<Record<C, Float64Array>> & { length: number }>,
  names: readonly C[],
): PackedRun {
  const predictors = names.map((_, at) => [Predictor.RowAbove, 0][at] ?? Predictor.None);
  const out = Buffer.allocUnsafe(mostEncodedBytes(names.length, BLOCK_ROWS));
  const blocks = [];
  for (const batch of batches) {
    for (let from = 0; from < batch.length; from += BLOCK_ROWS) {
      const rows = Math.min(BLOCK_ROWS, batch.length - from);
      const columns = names.map((name) => batch[name].subarray(from));
      blocks.push({
        rows,
        bytes: new Uint8Array(out.subarray(0, encodeColumns(columns, predictors, rows, out))),
      });
    }
  }
  return blocks;
}

/** Moves the run into `file`, where it waits until it is read. */
export function storedRun(run: PackedRun, width: number, file: BlockFile): Run {
  const stored = run.map(({ rows, bytes }) => [rows, file.append(bytes)] as const);
  return readRun(stored, width, file);
}

function* readRun(stored: readonly (readonly [number, Place])[], width: number, file: BlockFile): Run {
  const cells = Cells.create(width, BLOCK_ROWS);
  const columns = Array.from({ length: width }, (_, at) => cells.column(at));
  for (const [rows, place] of stored) {
    if (!decodeColumns(file.read(place), columns, rows)) throw file.damaged();
    cells.length = rows;
    yield cells;
  }
}
