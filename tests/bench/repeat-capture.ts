// Lengthens a real capture: its last calls, and their GPU work, happen again and again with later times and ids.
import { closeSync, openSync, readFileSync } from 'node:fs';
import { addon } from '../../src/base/addon/addon.js';
import { writeFully } from '../../src/base/files/write-fully.js';
import { type Block, CaptureFile } from '../../src/capture/journal/capture-file.js';
import {
  BLOCK_HEADER_BYTES,
  BLOCK_MAGIC,
  BlockField,
  BlockType,
  CallCell,
  cellsIn,
  cellsOf,
  detailOf,
  FactType,
  FILE_HEADER_BYTES,
  LaunchedCell,
  RecordType,
  TWO_32,
  typeOf,
  WorkCell,
} from '../../src/capture/journal/layout.js';

/** The end of a one-process run that is to be repeated. */
export interface Stretch {
  readonly calls: number;
  /** It has this many kernels, and as many copies. */
  readonly kernels: number;
}

type Counter = 'ticks' | 'ns' | keyof Stretch;
type Cells = Partial<Record<Counter, readonly number[]>>;

const WORK: Cells = {
  ticks: [WorkCell.Enqueued, WorkCell.SeenDone],
  ns: [WorkCell.Start, WorkCell.End],
  calls: [WorkCell.Correlation, WorkCell.Call],
  kernels: [WorkCell.Id],
};
const CALL: Cells = { ticks: [CallCell.Start, CallCell.End], calls: [CallCell.Correlation] };

/** The cells of each record that advance from one repeat to the next. */
const ADVANCING: Partial<Record<RecordType, Cells>> = {
  [RecordType.Call]: CALL,
  [RecordType.CallWithoutResult]: CALL,
  [RecordType.Dispatch]: WORK,
  [RecordType.Copy]: WORK,
  [RecordType.Launched]: {
    ticks: [LaunchedCell.Enqueued],
    calls: [LaunchedCell.Correlation],
    kernels: [LaunchedCell.Id],
  },
};

/** The cell of the time, in the facts that come after the stretch. */
const CLOSING_FACTS: Partial<Record<FactType, number>> = { [FactType.Exit]: 2, [FactType.CodeUnloaded]: 4 };

export function repeatCapture(from: string, to: string, stretch: Stretch, repeats: number): void {
  const blocks = blocksIn(from);
  const ofType = (wanted: BlockType) => blocks.filter(({ type }) => type === wanted);
  const all = ofType(BlockType.Records).flatMap(recordsIn);
  const lastId = Math.max(...all.map(correlationOf));
  const isRepeated = (record: Uint32Array): boolean => correlationOf(record) > lastId - stretch.calls;

  // With two anchors the clock is one straight line, which holds for the repeats too.
  const anchors = [ofType(BlockType.Anchor)[0], ofType(BlockType.Anchor).at(-1) as Block];
  const between = (at: number) =>
    Number(anchors[1].payload.readBigUInt64LE(at) - anchors[0].payload.readBigUInt64LE(at));
  const calls = all.filter((record) => isRepeated(record) && advancing(record) === CALL);
  const last = calls[calls.length - 1];
  const ticks = Number(stampAt(last, CallCell.End) - stampAt(calls[0], CallCell.Start)) + 1;
  const step = { ...stretch, ticks, ns: Math.round((ticks * between(8)) / between(0)) };

  const fd = openSync(to, 'w');
  writeFully(fd, readFileSync(from).subarray(0, FILE_HEADER_BYTES));
  const [loop, closing] = [isRepeated, (record: Uint32Array) => closingCell(record) !== undefined];
  for (const block of [...ofType(BlockType.Launch), ...anchors]) writeBlock(fd, block);
  for (const block of only(blocks, (record) => !closing(record))) writeBlock(fd, block);
  const repeated = only(blocks, loop).map((block) => ({ block, fields: fieldsOf(block, step) }));
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const { block, fields } of repeated) {
      for (const [record, cell, by] of fields) advance(record, cell, by);
      writeBlock(fd, block);
    }
  }
  for (const block of only(blocks, closing)) {
    for (const record of recordsIn(block)) advance(record, closingCell(record) as number, repeats * ticks);
    writeBlock(fd, block);
  }
  for (const block of ofType(BlockType.End)) writeBlock(fd, block);
  closeSync(fd);
}

function blocksIn(path: string): Block[] {
  const file = new CaptureFile(new CaptureBytes(path));
  const blocks = Array.from(file.blocks(), (block) => ({ ...block, payload: Buffer.from(block.payload) }));
  file.close();
  return blocks;
}

/** Views into the block. */
function recordsIn({ payload }: Block): Uint32Array[] {
  const cells = cellsIn(payload);
  const records: Uint32Array[] = [];
  for (let at = 0; at < cells.length; at += cellsOf(cells[at])) {
    records.push(cells.subarray(at, at + cellsOf(cells[at])));
  }
  return records;
}

/** Copies of the blocks of records, with only those that are wanted. */
function only(blocks: readonly Block[], wanted: (record: Uint32Array) => boolean): Block[] {
  const bytes = (record: Uint32Array) => new Uint8Array(record.buffer, record.byteOffset, record.byteLength);
  return blocks
    .filter(({ type }) => type === BlockType.Records)
    .map((block) => ({ ...block, payload: Buffer.concat(recordsIn(block).filter(wanted).map(bytes)) }))
    .filter(({ payload }) => payload.length > 0);
}

const advancing = (record: Uint32Array): Cells => ADVANCING[typeOf(record[0])] ?? {};
const correlationOf = (record: Uint32Array): number => record[advancing(record).calls?.[0] ?? -1] ?? 0;
const stampAt = (record: Uint32Array, cell: number): bigint =>
  BigInt(record[cell]) + (BigInt(record[cell + 1]) << 32n);

/** For a record that ends with the run: where its time is. */
function closingCell([header]: Uint32Array): number | undefined {
  if (typeOf(header) === RecordType.Marker) return CallCell.End;
  return typeOf(header) === RecordType.Fact ? CLOSING_FACTS[detailOf(header) as FactType] : undefined;
}

function fieldsOf(block: Block, step: Record<Counter, number>): [Uint32Array, number, number][] {
  return recordsIn(block).flatMap((record) =>
    Object.entries(advancing(record)).flatMap(([counter, cells]) =>
      cells.map((cell): [Uint32Array, number, number] => [record, cell, step[counter as Counter]]),
    ),
  );
}

function advance(record: Uint32Array, cell: number, by: number): void {
  const sum = record[cell] + by;
  record[cell] = sum;
  if (sum >= TWO_32) record[cell + 1] += Math.floor(sum / TWO_32);
}

function writeBlock(fd: number, { type, process, pid, thread, payload }: Block): void {
  const size = BLOCK_HEADER_BYTES + payload.length;
  const bytes = Buffer.alloc(Math.ceil(size / 8) * 8);
  cellsIn(bytes).set([BLOCK_MAGIC, 0, type, payload.length, process, pid, thread]);
  payload.copy(bytes, BLOCK_HEADER_BYTES);
  bytes.writeUInt32LE(addon.checksum(bytes.subarray(BlockField.Type, size)), BlockField.Checksum);
  writeFully(fd, bytes);
}
