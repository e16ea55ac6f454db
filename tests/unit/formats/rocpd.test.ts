import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files';
import type { OutputOptions } from '../../../src/formats/output-options';
import { Inserter } from '../../../src/formats/rocpd/inserter';
import { mergeRocpd, writeRocpd } from '../../../src/formats/rocpd/write';
import { connect } from '../../../src/formats/sqlite/connect';
import type { Process } from '../../../src/model/trace';
import { writeContext } from '../../support/made-up/memory-context';
import { AGENTS, CODE } from '../../support/made-up/memory-machine';
import {
  awkwardText,
  memoryProcess,
  memoryTrace,
  type PlainProcess,
  randomProcess,
  SEEDED,
} from '../../support/made-up/memory-trace';
import { query, queryAll, readRocpd } from '../../support/readers/rocpd';
import { tempFolder } from '../../support/temp';

const DISPATCH = { operation: 'KERNEL_DISPATCH_COMPLETE', agent: 1, kernel: 1, queue: 1, start: 0, end: 1 };
const COPY = { operation: 'MEMORY_COPY_HOST_TO_DEVICE', agent: 1, start: 0, end: 1 };

function write(process: Process, folder: string, options: Partial<OutputOptions> = {}): string {
  const context = writeContext(memoryTrace(), '.', options);
  writeRocpd(process, new OutputFiles(join(folder, 'run')), context);
  return join(folder, 'run_results.db');
}

const written = (plain: PlainProcess, options?: Partial<OutputOptions>): string =>
  write(memoryProcess(plain), tempFolder(), options);

const big = (value: number | undefined): bigint => BigInt(value ?? 0);
const node = (agent: number | undefined): bigint => big(AGENTS[agent ?? 0].nodeId);

test('the views give back every record of a random trace', () => {
  const property = fc.property(randomProcess, (plain) => {
    const { calls, kernels, copies, allocations } = readRocpd(written(plain));
    const shared = (record: { start: number; end: number; thread?: number; correlation?: number }) => ({
      ...{ pid: big(plain.pid), tid: big(record.thread), stack_id: big(record.correlation), corr_id: 0n },
      ...{ start: plain.originNs + big(record.start), end: plain.originNs + big(record.end) },
      duration: big(record.end - record.start),
    });
    expect(calls).toMatchObject(
      plain.calls.map((call) => {
        const marker = call.start === call.end ? 'MARKER_CORE_RANGE_API' : 'roctxThreadRangeA';
        return {
          ...{ ...shared(call), id: big(call.correlation), parent_stack_id: big(call.ancestor) },
          ...(call.domain === 'MARKER_API'
            ? { category: 'MARKER_CORE_RANGE_API', name: marker, message: call.name }
            : { category: call.kind ?? 'HIP_RUNTIME_API_EXT', name: call.name, message: null }),
        };
      }),
    );
    expect(kernels).toMatchObject(
      plain.dispatches.map((it) => ({
        ...{ ...shared(it), category: 'KERNEL_DISPATCH', parent_stack_id: big(it.correlation), region: '' },
        ...{ id: big(it.id), dispatch_id: big(it.id), name: CODE.kernels.get(it.kernel ?? 0)?.symbol },
        ...{ agent_abs_index: node(it.agent), queue_id: big(it.queue), stream_id: big(it.stream) },
        ...{ grid_x: big(it.gridX), grid_y: big(it.gridY), grid_z: big(it.gridZ) },
        ...{
          workgroup_x: big(it.workgroupX),
          workgroup_y: big(it.workgroupY),
          workgroup_z: big(it.workgroupZ),
        },
        ...{ lds_size: big(it.groupBytes), scratch_size: big(it.privateBytes) },
      })),
    );
    expect(copies).toMatchObject(
      plain.copies.map((it) => ({
        ...{ ...shared(it), category: 'MEMORY_COPY', name: it.operation, size: big(it.size) },
        ...{ src_agent_abs_index: node(it.sourceAgent), src_address: big(it.sourceAddress) },
        ...{ dst_agent_abs_index: node(it.agent), dst_address: big(it.destinationAddress) },
        ...{ stream_id: big(it.stream), queue_id: null, region_name: null },
      })),
    );
    expect(allocations).toMatchObject(
      plain.memory.map((it) => {
        const frees = it.operation.endsWith('FREE');
        const level = /SCRATCH/.test(it.operation)
          ? 'SCRATCH'
          : /VMEM/.test(it.operation)
            ? 'VIRTUAL'
            : 'REAL';
        return {
          ...{ ...shared(it), parent_stack_id: big(it.ancestor), type: frees ? 'FREE' : 'ALLOC', level },
          ...{ address: big(it.address), size: frees ? 0n : big(it.size), queue_id: big(it.queue) },
          agent_abs_index: frees && level !== 'SCRATCH' ? null : node(it.agent),
        };
      }),
    );
  });
  fc.assert(property, { ...SEEDED, numRuns: 40 });
});

test.each([63, 64, 65, 128, 200])('%i calls fill whole statements and leave none out', (count) => {
  const calls = Array.from({ length: count }, (_, i) => ({ name: 'hipFree', start: 2 * i, end: 2 * i + 1 }));
  const rows = readRocpd(written({ calls, originNs: 2n ** 62n })).calls;
  expect(rows.map(({ id, end }) => [id, end])).toEqual(
    calls.map(({ end }, i) => [big(i + 1), 2n ** 62n + big(end)]),
  );
});

test('the file names itself with a version 7 guid, and the same trace gives the same bytes', () => {
  const plain = { originNs: 0x3b4f2bn * 1_000_000n, dispatches: [DISPATCH] };
  const metadataOf = (path: string): Record<string, string> =>
    Object.fromEntries(query(path, 'SELECT * FROM rocpd_metadata').map(({ tag, value }) => [tag, value]));
  const path = written(plain);
  const { guid, ...others } = metadataOf(path);
  expect(guid).toMatch(/^0000003b-4f2b-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect(others).toEqual({
    ...{
      schema_version: '3.0.0',
      schema_version_major: '3',
      schema_version_minor: '0',
      schema_version_patch: '0',
    },
    uuid: `_${guid.replaceAll('-', '_')}`,
    verdict: '{"complete":true,"problems":[]}',
    run: expect.stringContaining('"launcher_pid":4100'),
  });
  expect(query(path, `SELECT guid FROM rocpd_kernel_dispatch${others.uuid}`)).toEqual([{ guid }]);
  expect(readdirSync(dirname(path))).toEqual(['run_results.db']);
  expect(readFileSync(written(plain)).equals(readFileSync(path))).toBe(true);
  expect(metadataOf(written({ ...plain, pid: 7 })).guid).not.toBe(guid);
  expect(metadataOf(written({ ...plain, hostname: 'node8' })).guid).not.toBe(guid);
});

test('every view can be read, and there is no index or trigger of ours', () => {
  const path = written({ dispatches: [DISPATCH] });
  const objects = query(path, "SELECT type, name FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'");
  const views = objects.filter(({ type }) => type === 'view').map(({ name }) => `${name}`);
  expect(objects.filter(({ type }) => type !== 'view').map(({ type }) => type)).toEqual(
    Array(20).fill('table'),
  );
  const rows = queryAll(path, Object.fromEntries(views.map((view) => [view, `SELECT * FROM ${view}`])));
  expect(views).toHaveLength(38);
  expect(rows.rocpd_string[0]).toMatchObject({ id: 1n, string: '' });
  const [{ id, hash }] = rows.rocpd_info_node;
  expect(id).toBe((hash as bigint) % (2n ** 32n - 1n));
  expect(rows.processes).toMatchObject([
    { nid: id, hostname: 'node7', pid: 4100n, ppid: 4000n, command: './app' },
  ]);
  expect(rows.threads).toMatchObject([{ machine_id: 'ab12', tid: 4100n, name: null, start: null }]);
  expect(rows.rocpd_info_agent.map((it) => [it.id, it.type, it.logical_index, it.type_index])).toEqual([
    [0n, 'CPU', 0n, 0n],
    [2n, 'GPU', 1n, 0n],
    [3n, 'GPU', 2n, 1n],
  ]);
  expect(rows.code_objects[1]).toMatchObject({
    id: 2n,
    agent_abs_index: 3n,
    load_size: 8192n,
    storage_type: 0n,
  });
  expect(rows.kernel_symbols[1]).toMatchObject({
    kernel_id: 2n,
    kernel_name: 'plain.kd',
    kernel_address: 0x201600n,
  });
});

test('the summary views add up', () => {
  const path = written({
    calls: [{ name: 'hipFree', start: 0, end: 10_000 }],
    dispatches: [
      { ...DISPATCH, start: 0, end: 1000 },
      { ...DISPATCH, start: 1000, end: 2000 },
      { ...DISPATCH, agent: 2, kernel: 2, start: 0, end: 3000 },
    ],
    copies: [{ ...COPY, start: 5000, end: 10_000 }],
  });
  const rows = (view: string) => query(path, `SELECT * FROM ${view}`).map(Object.values);
  expect(rows('top_kernels')).toEqual([
    ['plain.kd', 1n, 3, 3, 60],
    ['_Z5scalePfi.kd', 2n, 2, 1, 40],
  ]);
  expect(rows('top').map((row) => row[4])).toEqual([50, 25, 15, 10]);
  expect(rows('busy')).toEqual([
    [2n, 'GPU', 7000n, 10_000n, expect.closeTo(0.7)],
    [3n, 'GPU', 3000n, 10_000n, expect.closeTo(0.3)],
  ]);
});

test('queues and streams are named in the order of first use', () => {
  const dispatches = [9, 0, 4, 9].map((handle) => ({ ...DISPATCH, queue: handle, stream: handle }));
  expect(
    readRocpd(written({ dispatches })).kernels.map(({ queue, stream }) => `${queue}, ${stream}`),
  ).toEqual(['Queue 0, Stream 0', 'Default Queue, Default Stream', 'Queue 1, Stream 1', 'Queue 0, Stream 0']);
});

test("a renamed kernel keeps its name, and has the text and the id of the text's first push", () => {
  const name = 'it\'s "a" ?\n\x1b漢';
  const calls = [0, 2].map((start) => ({ name, domain: 'MARKER_API' as const, start, end: start + 1 }));
  const dispatches = [{ ...DISPATCH, range: 2, rangeName: name }, DISPATCH];
  const path = written(
    { calls, dispatches },
    { kernelNames: { mangled: false, truncate: false, rename: true } },
  );
  expect(readRocpd(path).kernels).toMatchObject([
    { name: '_Z5scalePfi.kd', region: name, corr_id: 1n },
    { name: '_Z5scalePfi.kd', region: '', corr_id: 0n },
  ]);
});

test('scratch records have their flags', () => {
  const scratch = { agent: 1, queue: 5, size: 4096, flags: 2, start: 0, end: 1 };
  const memory = ['ALLOC', 'ASYNC_RECLAIM'].map((it) => ({ ...scratch, operation: `SCRATCH_MEMORY_${it}` }));
  expect(readRocpd(written({ memory })).scratch).toMatchObject([
    { operation: 'ALLOC', category: 'SCRATCH_MEMORY', alloc_flags: '2', size: 4096n, queue_id: 5n },
    { operation: 'RECLAIM', size: 0n, agent_abs_index: 2n },
  ]);
});

test('what is unknown is NULL, and its record stays in the views', () => {
  const unknown = { agent: NaN, thread: NaN, correlation: NaN };
  const { kernels, copies } = readRocpd(
    written({
      dispatches: [NaN, 77].map((kernel) => ({ ...DISPATCH, ...unknown, kernel, privateBytes: NaN })),
      copies: [{ ...COPY, ...unknown, sourceAddress: NaN }],
    }),
  );
  const nulls = { name: null, agent_abs_index: null, tid: null, stack_id: null, scratch_size: null };
  expect(kernels).toMatchObject([nulls, { ...nulls, kernel_id: 77n }]);
  expect(copies).toMatchObject([{ dst_device: null, src_address: null, tid: null }]);
});

test('a repeated id loses no record', () => {
  const calls = Array.from({ length: 150 }, (_, i) => ({
    name: 'hipFree',
    start: i,
    end: i + 1,
    correlation: 1 + (i % 70),
  }));
  const rows = readRocpd(written({ calls })).calls;
  expect(rows.map(({ start, stack_id }) => [start, stack_id])).toEqual(
    calls.map((it) => [big(it.start), big(it.correlation)]),
  );
});

test('a failure leaves no file', () => {
  const folder = tempFolder();
  const read = (): never => {
    throw new Error('the capture is gone');
  };
  expect(() => write({ ...memoryProcess(), read }, folder)).toThrow(
    /cannot write .*run_results.db: the capture is gone/,
  );
  expect(readdirSync(folder)).toEqual([]);
});

test('a value that is the same for many rows, and then changes, is right in every row', () => {
  const value = fc.oneof(
    awkwardText,
    fc.constantFrom(NaN, 0, -1, 2 ** 53, '?', "'", 'a\0b', ''),
    fc.maxSafeInteger(),
  );
  const runs = fc.array(fc.tuple(value, value, fc.integer({ min: 1, max: 100 })), { maxLength: 5 });
  const property = fc.property(runs, (runs) => {
    const sqlite = connect(':memory:').exec('CREATE TABLE t (label, value)');
    const inserter = new Inserter(sqlite, 't', [
      { label: "'why?'", value: '?' },
      { label: 2, value: '?' },
    ]);
    const records = runs.flatMap(([first, second, count]) => Array(count).fill([first, second]));
    for (const record of records) inserter.values.splice(inserter.reserve(), 2, ...record);
    inserter.flush();
    expect(sqlite.prepare('SELECT value FROM t').pluck().all()).toEqual(
      records.flat().map((it) => (Number.isNaN(it) ? null : it)),
    );
  });
  fc.assert(property, SEEDED);
});

test('ids stay as given, in order or not, also once the statements have grown', () => {
  const sqlite = connect(':memory:').exec('CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, place)');
  const inserter = new Inserter(sqlite, 't', [{ id: '?', place: '?' }]);
  // As a range does, every hundredth ends after those that follow it.
  const ids = Array.from({ length: 9000 }, (_, place) => (place % 100 === 99 ? place - 98 : place + 2));
  for (const [place, id] of ids.entries()) inserter.values.splice(inserter.reserve(), 2, id, place);
  inserter.flush();
  expect(sqlite.prepare('SELECT id FROM t ORDER BY place').pluck().all()).toEqual(ids);
});

test('a database that is filled for one statement gives it the rows of a whole one', () => {
  const sampled = fc.sample(randomProcess, { ...SEEDED, numRuns: 40 });
  const sizeOf = ({ calls, dispatches, copies }: (typeof sampled)[0]) =>
    Math.min(calls.length, dispatches.length, copies.length);
  const plain = sampled.reduce((a, b) => (sizeOf(a) > sizeOf(b) ? a : b));
  const whole = written(plain);
  const views = query(whole, "SELECT name FROM sqlite_master WHERE type = 'view'").map(({ name }) => name);
  const [{ name: ownTable }] = query(whole, "SELECT name FROM sqlite_master WHERE name GLOB 'rocpd_event_*'");
  const statements = [
    ...[...views, ownTable, 'sqlite_sequence'].map((name) => `SELECT * FROM ${name}`),
    'SELECT k.id, r.name FROM kernels k LEFT JOIN regions r USING (stack_id)',
    'SELECT d.event_id, e.* FROM ROCPD_KERNEL_DISPATCH d JOIN ROCPD_EVENT e ON e.id = d.event_id',
    'WITH n AS (SELECT count(*) FROM memory_copies) SELECT *, (SELECT count(*) FROM samples) FROM n',
  ];
  for (const sql of statements)
    expect(query(written(plain, { query: sql }), sql), sql).toEqual(query(whole, sql));

  const regions = (path: string) => query(path, 'SELECT * FROM rocpd_region').length;
  expect(regions(whole)).toBeGreaterThan(0);
  expect(regions(written(plain, { query: 'SELECT * FROM top_kernels' }))).toBe(0);
});

test('a file of many processes is sound, and a query of them gets the same rows', () => {
  const pids = Array.from({ length: 101 }, (_, place) => 1000 + place);
  const members = pids.map((pid) => ({
    process: memoryProcess({
      pid,
      environment: { RANK: `${pid - 1000}` },
      dispatches: [{ ...DISPATCH, id: 1, end: pid }],
    }),
    trace: memoryTrace(),
  }));
  const merged = (options?: Partial<OutputOptions>): string => {
    const prefix = join(tempFolder(), 'all');
    mergeRocpd(members, new OutputFiles(prefix), writeContext(memoryTrace(), '.', options));
    return `${prefix}_results.db`;
  };
  const sql = 'SELECT pid, rank, duration FROM kernels ORDER BY pid';
  const expected = pids.map((pid) => ({ pid: big(pid), rank: big(pid - 1000), duration: big(pid) }));
  const whole = merged();
  expect(query(whole, 'PRAGMA integrity_check')).toMatchObject([{ integrity_check: 'ok' }]);
  for (const path of [whole, merged({ query: sql })]) expect(query(path, sql)).toEqual(expected);
});

test('every view of records ends with the rank, which is NULL without one', () => {
  const views = query(
    written({}),
    `SELECT name, (SELECT name FROM pragma_table_info(v.name) ORDER BY cid DESC) AS last
     FROM sqlite_master v WHERE type = 'view' AND name NOT GLOB 'rocpd_*'`,
  );
  expect(views.filter(({ last }) => last !== 'rank').map(({ name }) => name)).toEqual([
    'top_kernels',
    'top',
    'busy',
  ]);
  const records = { dispatches: [DISPATCH], copies: [COPY], calls: [{ name: 'hipFree', start: 0, end: 1 }] };
  const sql =
    'SELECT rank FROM kernels UNION ALL SELECT rank FROM memory_copies UNION ALL SELECT rank FROM regions';
  expect(query(written({ ...records, environment: { PMI_RANK: '5' } }), sql)).toEqual(
    Array(3).fill({ rank: 5n }),
  );
  expect(query(written(records), sql)).toEqual(Array(3).fill({ rank: null }));
});

test('a kernel is renamed by a text that came many texts before', () => {
  const texts = [...Array.from({ length: 9000 }, (_, step) => `step ${step}`), 'step 0'];
  const dispatches = texts.map((rangeName, place) => ({ ...DISPATCH, range: place + 1, rangeName }));
  const path = written({ dispatches }, { kernelNames: { mangled: false, truncate: false, rename: true } });
  expect(query(path, 'SELECT region FROM kernels ORDER BY id').map(({ region }) => region)).toEqual(texts);
});
