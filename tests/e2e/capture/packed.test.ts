// A capture of version 2: it gives all that its journal gives, and of a damaged one the whole blocks.
import { closeSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import { MAX_BLOCK_BYTES } from '../../../src/capture/packed/contents';
import { writeCapture } from '../../../src/capture/packed/write';
import { recordCount } from '../../../src/model/trace';
import { projectRoot } from '../../setup/cache.mjs';
import { expectSameOutputs } from '../../support/checks/same-outputs.js';
import { sampleCapture } from '../../support/damage/damage.js';
import { damagingPacked } from '../../support/damage/damage-packed.js';
import { fuzz } from '../../support/damage/fuzz.js';
import { columnsIn, unpack } from '../../support/damage/packed.js';
import {
  buildApp,
  keepingJournal,
  type Run,
  rocprofTs,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';

const LAUNCHES = 8 * 600;

let run: Run;
let capture: string;
beforeAll(async () => {
  const app = await buildApp('busy_threads', { link: ['hip', 'roctx'] });
  run = await trace(['--runtime-trace'], keepingJournal([app, '100', `${LAUNCHES / 8}`]));
  capture = run.file('_results.capture');
});

function opened(bytes: Buffer) {
  const path = join(tempFolder(), 'edited.capture');
  writeFileSync(path, bytes);
  const { processes, problems, close } = openCapture(path);
  const rows = [...processes[0].read('dispatches')].length && recordCount(processes[0]);
  close();
  return { rows, problems };
}

test('every format is the same from the capture as from its journal', () =>
  expectSameOutputs(run, ['--stats', '-f', 'csv', 'json', 'pftrace', 'otf2', 'chrome']));

test.each([
  [[]],
  [['-T']],
  [['-M']],
  [['--kernel-rename']],
  [['--kernel-exclude-regex', 'work']],
  [['--kernel-iteration-range', '2-9']],
  [['--allocations-only']],
])("the index's statistics are those of the records, with %j", (flags) =>
  expectSameOutputs(run, [...flags, '-S', '--summary-output-file', 'all', '-f', 'legacy-stats']),
);

test("read as the manual says, it has the kernels' times and names", () => {
  const { index, plain } = unpack(capture);
  const [process] = index.processes;
  const origin = BigInt(JSON.parse(plain(process.description).toString()).originNs);
  const nameAt = (at: number) => {
    const page = plain(process.names[at >> 8]);
    const text = 4 * Math.min(256, process.nameCount - (at & ~255));
    const endOf = (row: number) => text + (row < 0 ? 0 : page.readUInt32LE(4 * row));
    return page.toString('utf8', endOf((at & 255) - 1), endOf(at & 255));
  };
  const kernels = process.tables.dispatches.flatMap((block) => {
    const columns = columnsIn(plain(block.columns), block.rows);
    const [name, start, end] = ['name', 'start', 'end'].map(
      (it) => columns[index.columns.dispatches.indexOf(it)],
    );
    return name.map((at, row) => [nameAt(at), ...[start, end].map((ns) => origin + BigInt(ns[row]))]);
  });
  const ours = run.csv('kernel_trace').filter((row) => row.Kernel_Name === 'work(char*)');
  expect(ours).toHaveLength(LAUNCHES);
  expect(kernels.filter(([name]) => name === '_Z4workPc.kd')).toEqual(
    ours.map((row) => ['_Z4workPc.kd', row.Start_Timestamp, row.End_Timestamp]),
  );
  expect(statSync(capture).size).toBeLessThan(statSync(run.file('.journal')).size / 8);
});

test('the manual names every key and column that it has', () => {
  const { index, plain } = unpack(capture);
  const [{ description, agents, code }] = index.processes;
  const texts = [
    JSON.stringify(index),
    inflateRawSync(plain(index.launch)),
    ...[description, agents, code].map(plain),
  ];
  const words = new Set(Object.values(index.columns).flat());
  for (const text of texts) {
    JSON.parse(text.toString(), (key, value) => {
      // The others are positions in lists, domains and variables.
      if (/^[a-z]/.test(key)) words.add(key);
      return value;
    });
  }
  const manual = readFileSync(join(projectRoot, 'docs/formats/capture.md'), 'utf8');
  const named = new Set(
    manual
      .match(/`[^`]+`/g)
      ?.join()
      .match(/\w+/g),
  );
  expect(words.size).toBeGreaterThan(100);
  expect([...words].filter((word) => !named.has(word))).toEqual([]);
});

test('a damaged block costs its own records, and the loss is told', async () => {
  const { file, start, index } = unpack(capture);
  const whole = opened(file);
  const [block] = index.processes[0].tables.calls;
  file[start + block.columns.offset + 5] ^= 1;
  const { rows, problems } = opened(file);
  expect(rows).toBe(whole.rows - block.rows);
  expect(problems).toEqual([
    { kind: 'damaged', message: expect.stringContaining(`with ${block.rows.toLocaleString('en')} records`) },
  ]);
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'damaged.capture'), file);
  const converted = await untraced(
    [rocprofTs, 'convert', 'damaged.capture', '--fail-on-incomplete', '-d', '.'],
    { cwd },
  );
  expect([converted.exitCode, converted.csv('kernel_trace').length]).toEqual([
    3,
    run.csv('kernel_trace').length,
  ]);
});

test('cut anywhere, it gives its whole blocks or is refused', () => {
  const { file, start, index } = unpack(capture);
  const whole = opened(file).rows;
  const last = Object.values(index.processes[0].tables)
    .flat()
    .sort((a, b) => b.columns.offset - a.columns.offset)[0];
  const { rows, problems } = opened(file.subarray(0, start + last.columns.offset + 1));
  expect([rows, problems.map(({ kind }) => kind)]).toEqual([whole - last.rows, ['cut']]);
  for (const size of [1, 15, 16, 31, 32, start - 1, start + 1])
    expect(() => opened(file.subarray(0, size))).toThrow(/is cut .* Copy it again/);
});

test('one with a block too large to be read is not written, so that its journal stays', () => {
  const whole = openCapture(capture);
  const processes = [{ ...whole.processes[0], cwd: 'x'.repeat(MAX_BLOCK_BYTES) }];
  const { index, plain } = unpack(capture);
  const folder = tempFolder();
  const fd = openSync(join(folder, 'large.capture'), 'w');
  expect(() => writeCapture({ ...whole, processes }, plain(index.launch), fd, folder)).toThrow(/larger than/);
  closeSync(fd);
  whole.close();
});

test('one of a later version is refused with the cure', () => {
  const file = readFileSync(capture);
  file.writeUInt32LE(3, 12);
  expect(() => opened(file)).toThrow(/version 3, and this release reads up to 2. Update/);
});

test('a table that this release does not know is passed over', async () =>
  fuzz(
    damagingPacked(capture, (index) => Object.assign(index.processes[0].tables, { later: [{}] })),
    1,
    1,
  ));

test('damage that passes the checksums is refused, or gives sane rows that every writer takes', async () =>
  fuzz(damagingPacked(await sampleCapture('.capture')), 1, 40));
