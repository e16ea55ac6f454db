// A table in the store is a list of blocks of rows. The list is its index: it tells each block's domains,
// threads and times, so that a reader opens only those that it needs.
import {
  type AnyBatch,
  BATCH_ROWS,
  type Batch,
  type Column,
  createBatch,
  TABLES,
  type Table,
} from '../model/batch';
import { DOMAINS, type Domain, type Operation } from '../model/operation';
import type { BlockFile, BlockReader, Place } from './blocks';
import { decodeColumns, encodeColumns, mostEncodedBytes, Predictor, roomFor } from './column-codec';

export interface RowBlock {
  readonly rows: number;
  readonly counts: Readonly<Partial<Record<Domain, number>>>;
  /** The lowest and the highest thread, or nothing if no row has one. */
  readonly threads: readonly number[];
  readonly times: readonly number[];
  readonly columns: Place;
  /** The arguments of its calls, one after the other. */
  readonly arguments?: Place;
}

type AnyColumn = { [T in Table]: Column<T> }[Table];
type Columns = Readonly<Record<string, Float64Array>>;

/** A column that is not here is stored without a prediction. */
const PREDICTED_BY: Readonly<Partial<Record<AnyColumn, AnyColumn | 'above'>>> = {
  ...{ start: 'above', correlation: 'above', ancestor: 'above', range: 'above', id: 'above' },
  ...{ node: 'above', enqueued: 'above', end: 'start', call: 'correlation' },
};

/** Where a call's arguments lie follows from the sizes of those before it. */
export const storedColumns = (table: Table): string[] =>
  TABLES[table].filter((name) => name !== 'argumentsAt');

let encoded: Buffer | undefined;
/** The arguments that were appended last. */
let latest: { file: BlockFile; bytes: Buffer; place: Place } | undefined;

/** Takes rows in batches of any size, and appends them in full blocks. */
export class TableWriter<T extends Table> {
  readonly blocks: RowBlock[] = [];
  private readonly names: string[];
  private readonly predictors: number[];
  /** Only there while rows wait, as a job has thousands of tables. */
  private waiting?: Waiting<T>;

  /** `operations` may grow. */
  constructor(
    readonly table: T,
    private readonly file: BlockFile,
    private readonly operations: readonly Operation[],
  ) {
    this.names = storedColumns(table);
    this.predictors = this.names.map((name) => {
      const other = PREDICTED_BY[name as AnyColumn];
      return other === 'above' ? Predictor.RowAbove : other ? this.names.indexOf(other) : Predictor.None;
    });
  }

  add(batch: Batch<T>): void {
    for (let from = 0; from < batch.length; ) {
      this.waiting ??= Waiting.take(this.table);
      from = this.waiting.append(batch, from, this.names);
      if (this.waiting.batch.length === BATCH_ROWS) this.flush();
    }
  }

  /** Appends the rows that still wait, as a shorter block. */
  flush(): void {
    const { waiting, names, file } = this;
    if (!waiting) return;
    const { batch, argumentBytes } = waiting;
    const rows = batch.length;
    encoded ??= Buffer.allocUnsafeSlow(mostEncodedBytes(TABLES.dispatches.length, BATCH_ROWS));
    const size = encodeColumns(columnsOf(batch, names), this.predictors, rows, encoded);
    this.blocks.push({
      rows,
      counts: countDomains(batch.operation, rows, this.operations),
      threads: bounds(batch.thread, batch.thread, rows),
      times: bounds(batch.start, batch.end, rows),
      columns: file.append(encoded.subarray(0, size)),
      arguments: argumentBytes > 0 ? this.appendArguments(batch.bytes.subarray(0, argumentBytes)) : undefined,
    });
    this.waiting = undefined;
    waiting.giveBack();
  }

  /** A loop that polls fills block after block with the same arguments. Those share one place. */
  private appendArguments(bytes: Buffer): Place {
    const { file } = this;
    if (latest?.file !== file || !latest.bytes.equals(bytes))
      latest = { file, bytes: Buffer.from(bytes), place: file.append(bytes) };
    return latest.place;
  }
}

/** The rows of a block that is not full yet. */
class Waiting<T extends Table> {
  private static readonly spare = new Map<Table, unknown>();
  readonly batch: Batch<T>;
  argumentBytes = 0;

  private constructor(private readonly table: T) {
    this.batch = createBatch(table);
  }

  static take<T extends Table>(table: T): Waiting<T> {
    const waiting = Waiting.spare.get(table) ?? new Waiting(table);
    Waiting.spare.delete(table);
    return waiting as Waiting<T>;
  }

  giveBack(): void {
    this.batch.length = this.argumentBytes = 0;
    Waiting.spare.set(this.table, this);
  }

  /** Returns the first row of `source` that did not fit. */
  append(source: Batch<T>, from: number, names: readonly string[]): number {
    const { batch } = this;
    const to = Math.min(source.length, from + BATCH_ROWS - batch.length);
    const sources = columnsOf(source, names);
    for (const [index, target] of columnsOf(batch, names).entries())
      target.set(sources[index].subarray(from, to), batch.length);
    if (this.table === 'calls') this.gatherArguments(source as Batch<'calls'>, from, to);
    batch.length += to - from;
    return to;
  }

  private gatherArguments(source: Batch<'calls'>, from: number, to: number): void {
    const { batch } = this;
    const needed = this.argumentBytes + sum(source.argumentsSize, from, to);
    if (needed === this.argumentBytes) return;
    if (batch.bytes.length < needed) batch.bytes = Buffer.concat([batch.bytes], 2 * needed);
    copyArguments(source, from, to, wordsOf(source.bytes), wordsOf(batch.bytes.subarray(this.argumentBytes)));
    this.argumentBytes = needed;
  }
}

function sum(values: Float64Array, from: number, to: number): number {
  let total = 0;
  for (let row = from; row < to; row++) total += values[row] | 0;
  return total;
}

/** Arguments are whole words, and few, so a loop beats a call of `copy` for each row. */
function copyArguments(
  { argumentsAt, argumentsSize }: Batch<'calls'>,
  from: number,
  to: number,
  source: Int32Array,
  target: Int32Array,
): void {
  let next = 0;
  for (let row = from; row < to; row++) {
    const first = argumentsAt[row] >> 2;
    for (let word = first, end = first + (argumentsSize[row] >> 2); word < end; word += 2) {
      target[next++] = source[word];
      target[next++] = source[word + 1];
    }
  }
}

export interface StoredTable<T extends Table> {
  readonly table: T;
  readonly file: BlockReader;
  readonly blocks: readonly RowBlock[];
  readonly operations: readonly Operation[];
  /** The columns that the blocks have, if those may differ from `storedColumns`. A column that they lack is unknown. */
  readonly columns?: readonly string[];
  /** Whether decoded rows can be trusted. For a file that we did not just write ourselves. */
  readonly isSound?: (batch: Batch<T>, constants: ReadonlySet<Float64Array>) => boolean;
}

const checked = new WeakSet<RowBlock>();

/** The rows of `domains`, in the order in which they were added. */
export function* readTable<T extends Table>(
  { table, file, blocks, operations, columns: names = storedColumns(table), isSound }: StoredTable<T>,
  domains: readonly Domain[] = DOMAINS,
): Generator<Batch<T>> {
  const countIn = ({ counts }: RowBlock): number => domains.reduce((sum, it) => sum + (counts[it] ?? 0), 0);
  const wanted = blocks.filter(countIn);
  if (wanted.length === 0) return;
  const capacity = roomFor(wanted.reduce((most, { rows }) => Math.max(most, rows), 0));
  // Arguments take longer to inflate than all the columns, and most readers never look at them.
  let place: Place | undefined;
  let bytes: Buffer = Buffer.alloc(0);
  const batch = createBatch(table, capacity, () => {
    if (place) bytes = file.read(place);
    place = undefined;
    return bytes;
  });
  const all = columnsOf(batch, TABLES[table]);
  for (const column of all) column.fill(Number.NaN);
  const columns = columnsOf(batch, names).map((column) => column ?? new Float64Array(capacity));
  let isWanted: Uint8Array | undefined;

  const laterStarts = laterStartsOf(wanted);
  for (const [index, block] of wanted.entries()) {
    batch.length = block.rows;
    batch.laterStart = laterStarts[index];
    place = block.arguments;
    const constants = new Set<Float64Array>();
    const makesSense =
      decodeColumns(file.read(block.columns), columns, block.rows, constants) &&
      (table !== 'calls' ||
        layOutArguments(batch as Batch<'calls'>) === (place?.plainBytes ?? place?.bytes ?? 0)) &&
      (!isSound || checked.has(block) || (isSound(batch, constants) && hasCounts(batch, block, operations)));
    if (!makesSense) throw file.damaged();
    if (isSound) checked.add(block);
    if (countIn(block) < block.rows) {
      isWanted ??= Uint8Array.from(operations, ({ domain }) => Number(domains.includes(domain)));
      const varying = all.filter((column) => !constants.has(column));
      batch.length = keepRows(varying, batch.operation, block.rows, isWanted);
    }
    if (batch.length > 0) yield batch;
  }
}

/** For each block, the earliest start in those that follow it. */
function laterStartsOf(blocks: readonly RowBlock[]): Float64Array {
  const starts = new Float64Array(blocks.length).fill(Number.POSITIVE_INFINITY);
  for (let at = blocks.length - 1; at > 0; at--)
    starts[at - 1] = Math.min(starts[at], blocks[at].times[0] ?? starts[at]);
  return starts;
}

const columnsOf = (batch: object, names: readonly string[]): Float64Array[] =>
  names.map((name) => (batch as Columns)[name]);

const wordsOf = (bytes: Buffer): Int32Array =>
  new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);

/** Returns the size of all the arguments. */
function layOutArguments({ length, argumentsAt, argumentsSize }: Batch<'calls'>): number {
  let at = 0;
  for (let row = 0; row < length; row++) {
    argumentsAt[row] = at;
    at += argumentsSize[row];
  }
  return at;
}

const keptRows = new Int32Array(BATCH_ROWS);

function keepRows(
  columns: Float64Array[],
  operation: Float64Array,
  rows: number,
  isWanted: Uint8Array,
): number {
  const kept = listRows(operation, rows, isWanted, keptRows);
  for (const column of columns) moveUp(column, keptRows, kept);
  return kept;
}

function listRows(operation: Float64Array, rows: number, isWanted: Uint8Array, list: Int32Array): number {
  let kept = 0;
  for (let row = 0; row < rows; row++) if (isWanted[operation[row] | 0]) list[kept++] = row;
  return kept;
}

function moveUp(column: Float64Array, list: Int32Array, kept: number): void {
  for (let row = 0; row < kept; row++) column[row] = column[list[row]];
}

function countDomains(
  operation: Float64Array,
  rows: number,
  operations: readonly Operation[],
): RowBlock['counts'] {
  const byOperation = new Int32Array(operations.length);
  countOperations(operation, rows, byOperation);
  const counts: Partial<Record<Domain, number>> = {};
  for (let id = 0; id < byOperation.length; id++) {
    if (byOperation[id])
      counts[operations[id].domain] = (counts[operations[id].domain] ?? 0) + byOperation[id];
  }
  return counts;
}

function hasCounts(
  { operation, length }: AnyBatch,
  { counts }: RowBlock,
  operations: readonly Operation[],
): boolean {
  const found = countDomains(operation, length, operations);
  return DOMAINS.every((domain) => found[domain] === counts[domain]);
}

function countOperations(operation: Float64Array, rows: number, counts: Int32Array): void {
  for (let row = 0; row < rows; row++) counts[operation[row] | 0]++;
}

function bounds(lows: Float64Array, highs: Float64Array, rows: number): number[] {
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  for (let row = 0; row < rows; row++) {
    if (lows[row] < low) low = lows[row];
    if (highs[row] > high) high = highs[row];
  }
  return low <= high ? [low, high] : [];
}
