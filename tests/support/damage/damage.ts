// Edits journals, and damages them in ways that their checksums do not show.
import { readFileSync, writeFileSync } from 'node:fs';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { expect } from 'vitest';
import { addon } from '../../../src/base/addon/addon';
import { CaptureBytes } from '../../../src/capture/header';
import { CaptureFile } from '../../../src/capture/journal/capture-file';
import {
  BLOCK_HEADER_BYTES,
  BlockField,
  BlockType,
  cellsOf,
  detailOf,
  FILE_HEADER_BYTES,
  RecordType,
  typeOf,
} from '../../../src/capture/journal/layout';
import { openCapture } from '../../../src/capture/open';
import { TABLES, type Table } from '../../../src/model/batch';
import { buildApp, keepingJournal, trace } from '../index.js';
import type { Damage } from './fuzz.js';

export interface RawBlock {
  readonly type: BlockType;
  readonly header: Buffer;
  payload: Buffer;
}

/** The path of a small capture with every sort of record: its journal, or what the run keeps. */
export async function sampleCapture(
  ending: '.journal' | '.capture' = '.journal',
  flags: string[] = [],
): Promise<string> {
  const app = await buildApp('busy_threads', { link: ['hip', 'roctx'] });
  const run = await trace(['--runtime-trace', ...flags, '-f', 'capture'], keepingJournal([app, '0', '1']));
  expect(run.exitCode, run.stderr).toBe(0);
  return run.file(ending);
}

export function blocksIn(path: string): RawBlock[] {
  const [bytes, file] = [readFileSync(path), new CaptureFile(new CaptureBytes(path))];
  const blocks = Array.from(file.blocks(), ({ type, offset, payload }) => ({
    type,
    header: bytes.subarray(offset - BLOCK_HEADER_BYTES, offset),
    payload: bytes.subarray(offset, offset + payload.length),
  }));
  file.close();
  return blocks;
}

/** Writes the capture at `from` to `to` as `edit` leaves its blocks, with the right sizes and checksums. */
export function rewrite(from: string, to: string, edit: (blocks: RawBlock[]) => void): void {
  const blocks = blocksIn(from);
  edit(blocks);
  const sealed = blocks.flatMap(({ header, payload }) => {
    const block = Buffer.concat([header, payload]);
    block.writeUInt32LE(payload.length, BlockField.Bytes);
    block.writeUInt32LE(addon.checksum(block.subarray(BlockField.Type)), BlockField.Checksum);
    return [block, Buffer.alloc(-block.length & 7)];
  });
  writeFileSync(to, Buffer.concat([readFileSync(from).subarray(0, FILE_HEADER_BYTES), ...sealed]));
}

export function editJson<T>(block: RawBlock, edit: (json: T) => void): void {
  const json = JSON.parse(inflateRawSync(block.payload).toString());
  edit(json);
  block.payload = deflateRawSync(JSON.stringify(json), { level: 1 });
}

export const HOSTILE_TEXT = `../'");DROP TABLE rocpd_string;--\\\n\x1b%s$&é`;
export const CELLS = [0, 1, 2, 7, 0xfff, 0xffff, 1 << 21, 1 << 22, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1];
const JSON_VALUES = [
  ...[undefined, null, true, -1, 0, 1, 2, 0.5, 4, 8, 1000, 2 ** 32, 1e300, [], {}, [[]]],
  ...[
    '',
    HOSTILE_TEXT,
    '\0',
    '\ud800',
    '__proto__',
    'x'.repeat(5000),
    'struct',
    'text',
    'dim3',
    'MEMORY_COPY',
    'HIP_API',
  ],
];

type Pick = <T>(from: readonly T[]) => T;
type Json = Record<string, unknown>;

/** Every record, grouped by its type and, for a fact, by which it is, so that rare ones get their turn. */
function recordsIn(blocks: readonly RawBlock[]): Buffer[][] {
  const groups = new Map<number, Buffer[]>();
  for (const { payload } of blocks.filter(({ type }) => type === BlockType.Records)) {
    for (let at = 0, size = 0; at < payload.length; at += size) {
      const header = payload.readUInt32LE(at);
      size = 4 * cellsOf(header);
      const group = typeOf(header) === RecordType.Fact ? -detailOf(header) : typeOf(header);
      groups.set(group, [...(groups.get(group) ?? []), payload.subarray(at, at + size)]);
    }
  }
  return [...groups.values()];
}

/** Picks a value somewhere in `json`, and puts an awkward one in its place. */
export function setValue(json: Json, next: () => number): void {
  const keys = [...Object.keys(json), 'output'];
  const key = keys[next() % keys.length];
  const inner = json[key];
  if (inner && typeof inner === 'object' && next() % 8) setValue(inner as Json, next);
  else json[key] = structuredClone(JSON_VALUES[next() % JSON_VALUES.length]);
}

function damage(blocks: RawBlock[], operationsInUse: readonly number[], numbers: Iterator<number>): void {
  const next = (): number => numbers.next().value;
  const pick: Pick = (from) => from[next() % from.length];
  const setCell = (bytes: Buffer): void => {
    // The start of a long record holds its numbers, and the rest is text.
    const cells = Math.min(bytes.length >> 2, pick([40, 40, 1 << 20]));
    if (cells > 0) bytes.writeUInt32LE(pick([pick(CELLS), next(), next() % 4096]), 4 * (next() % cells));
  };
  const setAny = (json: Json): void => setValue(json, next);
  const records = recordsIn(blocks);
  const [launch, end] = [blocks[0], blocks[blocks.length - 1]];
  const inJson = [
    () => editJson(launch, setAny),
    () =>
      editJson<{ operations: Json[] }>(launch, ({ operations }) => setAny(operations[pick(operationsInUse)])),
    () => editJson(end, setAny),
  ];
  const inBytes = [
    () => setCell(pick(blocks.slice(1)).header.subarray(BlockField.Type)),
    () => setCell(pick(blocks.slice(1)).payload),
    () => blocks.splice(1 + (next() % blocks.length), 0, pick(blocks)),
    () => blocks.splice(1 + (next() % blocks.length), 1),
    () => {
      const block = pick(blocks.slice(1));
      block.payload = block.payload.subarray(0, next() % (block.payload.length + 1));
    },
  ];
  if (next() % 2) pick(inJson)();
  for (let count = next() % 40; count > 0; count--) setCell(pick(pick(records)));
  for (let count = next() % 4; count > 0; count--) pick(inBytes)();
}

export function damagingJournal(sample: string): Damage {
  const { processes, close } = openCapture(sample);
  const inUse = new Set<number>();
  for (const table of Object.keys(TABLES) as Table[]) {
    for (const batch of processes[0].read(table))
      for (const id of batch.operation.subarray(0, batch.length)) inUse.add(id);
  }
  close();
  return (path, numbers) => rewrite(sample, path, (blocks) => damage(blocks, [...inUse], numbers));
}
