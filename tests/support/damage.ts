// Damages captures in ways that their checksums do not show, and checks what is made of them.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { expect } from 'vitest';
import { addon } from '../../src/base/addon/addon';
import { UserError } from '../../src/base/errors';
import { CaptureBytes } from '../../src/capture/header';
import { CaptureFile } from '../../src/capture/journal/capture-file';
import {
  BLOCK_HEADER_BYTES,
  BlockField,
  BlockType,
  cellsOf,
  detailOf,
  FILE_HEADER_BYTES,
  RecordType,
  typeOf,
} from '../../src/capture/journal/layout';
import { openCapture } from '../../src/capture/open';
import { targetsOf } from '../../src/cli/results/outputs';
import { formatsWith } from '../../src/formats/registry';
import { TaskRunner } from '../../src/formats/writing/task';
import { type Batch, TABLES, type Table } from '../../src/model/batch';
import { TABLE_OF_DOMAIN } from '../../src/model/operation';
import { type Process, recordCount } from '../../src/model/trace';
import { buildApp, tempFolder, trace } from './index.js';
import { defaultOptions } from './memory-context.js';

export interface RawBlock {
  readonly type: BlockType;
  readonly header: Buffer;
  payload: Buffer;
}

/** The path of a small capture with every sort of record. */
export async function sampleCapture(): Promise<string> {
  const app = await buildApp('busy_threads', { link: ['hip', 'roctx'] });
  const run = await trace(['--runtime-trace', '-f', 'capture'], [app, '0', '1']);
  expect(run.exitCode, run.stderr).toBe(0);
  return run.file('.capture');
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
const CELLS = [0, 1, 2, 7, 0xfff, 0xffff, 1 << 21, 1 << 22, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1];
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

function damage(blocks: RawBlock[], operationsInUse: readonly number[], numbers: Iterator<number>): void {
  const next = (): number => numbers.next().value;
  const pick: Pick = (from) => from[next() % from.length];
  const setCell = (bytes: Buffer): void => {
    // The start of a long record holds its numbers, and the rest is text.
    const cells = Math.min(bytes.length >> 2, pick([40, 40, 1 << 20]));
    if (cells > 0) bytes.writeUInt32LE(pick([pick(CELLS), next(), next() % 4096]), 4 * (next() % cells));
  };
  const setValue = (json: Json): void => {
    const key = pick([...Object.keys(json), 'output']);
    const inner = json[key];
    if (inner && typeof inner === 'object' && next() % 8) setValue(inner as Json);
    else json[key] = structuredClone(pick(JSON_VALUES));
  };
  const records = recordsIn(blocks);
  const [launch, end] = [blocks[0], blocks[blocks.length - 1]];
  const inJson = [
    () => editJson(launch, setValue),
    () =>
      editJson<{ operations: Json[] }>(launch, ({ operations }) =>
        setValue(operations[pick(operationsInUse)]),
      ),
    () => editJson(end, setValue),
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

const MAY_BE_UNKNOWN = [
  'result',
  'agent',
  'sourceAgent',
  'pinned',
  'copyBytes',
  'copySource',
  'copyDestination',
  'copyPinned',
];

/** What the writers rely on. */
function expectSaneRows(process: Process): void {
  const { names, operations, agents, threads } = process;
  const sizes: Record<string, number> = {
    name: names.length,
    rangeName: names.length,
    agent: agents.length,
    sourceAgent: agents.length,
    copySource: agents.length,
    copyDestination: agents.length,
  };
  const ids = [...process.kernels.keys(), ...process.codeObjects.keys()];
  const faults = ids.filter((id) => id > 1 << 16).map((id) => `code has the id ${id}`);
  let rows = 0;
  for (const table of Object.keys(TABLES) as Table[]) {
    for (const batch of process.read(table) as Iterable<Batch<Table>>) {
      rows += batch.length;
      for (let row = 0; row < batch.length; row++) {
        for (const column of TABLES[table]) {
          const value = batch[column][row];
          const sane = Number.isNaN(value)
            ? MAY_BE_UNKNOWN.includes(column)
            : Number.isSafeInteger(value) &&
              (value >= 0 || column === 'result') &&
              value < (sizes[column] ?? Infinity);
          if (!sane) faults.push(`${table}.${column} is ${value}`);
        }
        if (batch.end[row] < batch.start[row]) faults.push(`${table} ends before it starts`);
        if (!threads.includes(batch.thread[row])) faults.push(`${table} has an unlisted thread`);
        if (TABLE_OF_DOMAIN[operations[batch.operation[row]].domain] !== table)
          faults.push(`${table} has another table's operation`);
      }
    }
  }
  expect([faults, rows]).toEqual([[], recordCount(process)]);
}

/** Either the capture is refused in plain words, or its rows are sane and every writer takes them. */
async function expectRefusedOrWritten(path: string, folder: string): Promise<boolean> {
  let opened: ReturnType<typeof openCapture>;
  try {
    opened = openCapture(path);
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
  try {
    opened.processes.forEach(expectSaneRows);
    const summary = { ...defaultOptions().summary, all: true, file: 'summary' };
    const options = defaultOptions({ directory: folder, file: '%hostname%_%pid%', stats: true, summary });
    const runner = new TaskRunner(opened, { options, tmpFolder: folder }, () => {});
    for (const target of targetsOf(opened, options)) {
      for (const output of [...formatsWith('write'), 'summary', 'config'] as const) {
        const { files, failure } = await runner.run({ ...target, output });
        expect(failure).toBeUndefined();
        expect(files.filter((file) => !file.startsWith(`${folder}/`))).toEqual([]);
        for (const file of files.filter((name) => name.endsWith('.json')))
          JSON.parse(readFileSync(file, 'utf8'));
      }
    }
    return true;
  } finally {
    opened.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Damages the capture at `sample` once for each seed from `firstSeed` on. */
export async function fuzz(sample: string, firstSeed: number, runs: number): Promise<void> {
  const folder = tempFolder();
  const path = join(folder, 'damaged.capture');
  const { processes, close } = openCapture(sample);
  const inUse = new Set<number>();
  for (const table of Object.keys(TABLES) as Table[]) {
    for (const batch of processes[0].read(table))
      for (const id of batch.operation.subarray(0, batch.length)) inUse.add(id);
  }
  close();
  const failures: string[] = [];
  let written = 0;
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const numbers = fc.sample(fc.noBias(fc.nat(2 ** 32 - 1)), { seed, numRuns: 500 });
    rewrite(sample, path, (blocks) => damage(blocks, [...inUse], numbers.values()));
    await expectRefusedOrWritten(path, join(folder, 'out')).then(
      (accepted) => (written += Number(accepted)),
      (error) => failures.push(`seed ${seed}: ${error.actual ?? error.stack}`),
    );
  }
  expect(failures).toEqual([]);
  expect(written).toBeGreaterThan(runs / 3);
}
