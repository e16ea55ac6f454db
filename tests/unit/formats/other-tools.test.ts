// The databases and timelines of rpd, legacy rocprof and rocprofv2, built from their schemas.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openTraces } from '../../../src/formats/read';
import { connect } from '../../../src/formats/sqlite/connect';
import { agentLabel } from '../../../src/model/agent';
import type { Table } from '../../../src/model/batch';
import type { Process } from '../../../src/model/trace';
import { cli, refusal, saved, succeeding } from '../../support/subcommands';
import { tempFolder } from '../../support/temp';

/** Beyond 2^53, where a double would round. */
const T = 9_055_015_439_953_001n;

function database(name: string, sql: string, folder = tempFolder()): string {
  const sqlite = connect(join(folder, name));
  sqlite.exec(`BEGIN; ${sql.replace(/@(\d+)/g, (_, ns) => `${T + BigInt(ns)}`)}; COMMIT`).close();
  return join(folder, name);
}

/** Each record as its name, its times after `origin`, and its `columns`. */
function lines(process: Process, table: Table, columns: string, origin = T): string[] {
  const shown = (column: string, value: number) => {
    if (column === 'rangeName') return process.names.at(value) || '-';
    if (column === 'operation') return process.operations[value].name;
    if (/^(start|end)$/.test(column)) return process.originNs + BigInt(value) - origin;
    return /agent/i.test(column) && value >= 0
      ? agentLabel(process.agents[value], 'relative').join('')
      : value;
  };
  const all: string[] = [];
  for (const batch of process.read(table))
    for (let row = 0; row < batch.length; row++) {
      const cells = `start end ${columns}`.split(' ').map((it) => shown(it, batch[it as 'end'][row]));
      all.push([process.names.at(batch.name[row]), ...cells].join(' '));
    }
  return all.sort();
}

const SESSION = 2 ** 32;
const NOTE = 2 ** 31;
const rpd = (version: 2 | 3) => `
  CREATE TABLE rocpd_string (id integer PRIMARY KEY, string);
  CREATE TABLE rocpd_api (id integer PRIMARY KEY, pid, tid, start, "end", apiName_id, args_id);
  CREATE TABLE rocpd_op (id integer PRIMARY KEY, gpuId, queueId, start, "end", description_id, opType_id);
  CREATE TABLE rocpd_api_ops (id integer PRIMARY KEY, api_id, op_id);
  CREATE TABLE rocpd_kernelapi (api_ptr_id integer PRIMARY KEY, stream, gridX, gridY, gridZ,
    workgroupX, workgroupY, workgroupZ, groupSegmentSize, privateSegmentSize, kernelName_id);
  CREATE TABLE rocpd_copyapi (api_ptr_id integer PRIMARY KEY, stream, size, width, height, kind, dst, src, pinned);
  CREATE TABLE rocpd_monitor (id integer PRIMARY KEY);
  INSERT INTO rocpd_monitor VALUES (1), (2);
  INSERT INTO rocpd_string VALUES (1, ''), (2, 'hipLaunchKernel'), (3, 'hipMemcpy'), (4, 'UserMarker'), (5, 'gemm'),
    (6, 'KernelExecution'), (7, 'CopyHostToDevice'), (8, 'FillBuffer'), (9, 'hipExtModuleLaunchKernel'),
    (10, 'aten::mm'), (11, 'OpTable::writeRows');
  ${version === 3 ? 'CREATE TABLE rocpd_ustring (id integer PRIMARY KEY, string);' : ''}
  INSERT INTO rocpd_${version === 3 ? 'u' : ''}string VALUES (20, 'step'), (21, 'here'), (22, '{"sizes": [[8, 12]]}');
  INSERT INTO rocpd_api VALUES (1, 41, 42, @20, @30, 2, 1), (2, 41, 42, @200, @300, 3, 1),
    (${NOTE + 1}, 41, 42, @0, @100, 4, 20), (${NOTE + 2}, 41, 42, @5, @5, 4, 21), (${NOTE + 3}, 41, 42, @10, @40, 10, 22),
    (${NOTE + 4}, 41, 42, @900, @990, 11, 1), (${SESSION + 1}, 51, 51, @20, @30, 9, 1);
  INSERT INTO rocpd_op VALUES (1, 2, 7, @50, @150, 5, 6), (2, 2, 0, @210, @220, 1, 7), (3, 2, 0, @220, @230, 1, 7),
    (4, 2, 0, @400, @410, 1, 8), (${SESSION + 1}, 3, 1, @60, @90, 1, 6);
  INSERT INTO rocpd_api_ops VALUES (1, 1, 1), (2, 2, 2), (3, 2, 3), (4, ${SESSION + 1}, ${SESSION + 1});
  INSERT INTO rocpd_kernelapi VALUES (1, '0xab', 4, 2, 1, 64, 1, 1, 512, 0, 5), (${SESSION + 1}, '0x0', 256, 1, 1, 64, 1, 1, 0, 0, 5);
  INSERT INTO rocpd_copyapi VALUES (2, '0x0', 4096, '', '', 1, '0x10', '0x20', 1)`;

describe('rpd', () => {
  test.each([2, 3] as const)('schema %i', async (version) => {
    const { trace, notes } = await openTraces([database('trace.rpd', rpd(version))]);
    const [first, second] = trace.processes;
    const launch = 'agent queue stream thread gridX gridY workgroupX groupBytes rangeName';
    expect(trace.processes.map(({ pid }) => pid)).toEqual([41, 51]);
    expect(lines(first, 'dispatches', launch)).toEqual(['gemm 50 150 GPU2 7 1 42 256 2 64 512 step']);
    expect(lines(second, 'dispatches', launch)).toEqual(['gemm 60 90 GPU3 1 0 51 256 1 64 0 -']);
    expect(lines(first, 'copies', 'sourceAgent agent size pinned sourceAddress')).toEqual([
      'MEMORY_COPY_FILL 400 410 GPU2 GPU2 NaN NaN NaN',
      'MEMORY_COPY_HOST_TO_DEVICE 210 220 CPU0 GPU2 2048 1 16',
      'MEMORY_COPY_HOST_TO_DEVICE 220 230 CPU0 GPU2 2048 1 16',
    ]);
    expect(lines(first, 'calls', 'operation')).toEqual([
      'aten::mm 10 40 operator',
      'here 5 5 roctxMarkA',
      'hipLaunchKernel 20 30 hipLaunchKernel',
      'hipMemcpy 200 300 hipMemcpy',
      'step 0 100 roctxThreadRangeA',
    ]);
    expect(notes).toEqual([expect.stringContaining('own work (1), samples of clocks and power (2)')]);
    trace.close();
  });

  test('a copy of a file counts once, and another process of the same time counts too', async () => {
    const folder = tempFolder();
    for (const name of ['a.rpd', 'b.rpd']) database(name, rpd(2), folder);
    database(
      'c.rpd',
      `${rpd(2)}; UPDATE rocpd_op SET start = start + 1; UPDATE rocpd_api SET pid = pid + 1`,
      folder,
    );
    const { trace } = await openTraces([folder]);
    expect(trace.processes.map(({ pid }) => pid)).toEqual([41, 51, 42, 52]);
    trace.close();
  });

  test('goes into every format, and comes back from our timeline', async () => {
    const [path, folder] = [database('trace.rpd', rpd(3)), tempFolder()];
    await succeeding('convert', path, '-d', folder, '-f', 'csv', 'json', 'pftrace', 'otf2', 'rocpd');
    expect((await succeeding('report', path)).stdout).toMatch(/aten::mm.*\[8, ?12\]/);
    const timelines = tempFolder();
    await succeeding('convert', path, '-d', timelines, '-f', 'chrome');
    const sql =
      'SELECT name, start, duration FROM kernels UNION ALL SELECT name, start, duration FROM regions ORDER BY 1, 2';
    const [direct, again] = await Promise.all(
      [path, timelines].map((it) => succeeding('query', it, sql, '--csv')),
    );
    expect(direct.stdout).toContain(`${T + 50n},100`);
    expect(again.stdout).toBe(direct.stdout);
  });
});

const CALL = '(BeginNs, EndNs, pid, tid, Name, args, "Index", Data, __section, __lane)';
const OP =
  '(BeginNs, EndNs, "dev-id", "queue-id", Name, pid, tid, "stream-id", "Index", Data, __section, __lane)';
const LEGACY = `
  CREATE TABLE rocTX (BeginNs, EndNs, pid, tid, Name, "Index", __section, __lane);
  CREATE TABLE HIP ${CALL}; CREATE TABLE HSA ${CALL}; CREATE TABLE OPS ${OP}; CREATE TABLE COPY ${OP};
  CREATE TABLE KERN ("Index", KernelName, "gpu-id", pid, tid, grd, wgr, SQ_WAVES, BeginNs, EndNs);
  INSERT INTO rocTX VALUES (@0, @9000, 41, 42, 'step', 0, 0, 42), (@500, @501, 41, 42, 'here', 1, 0, 42);
  INSERT INTO HIP VALUES (@1000, @5000, 41, 42, 'hipLaunchKernel', '( kernel(gemm) )', 1, '', 2, 42),
    (@10000, @20000, 41, 42, 'hipMemcpy', '( dst(0x10) src(0x20) sizeBytes(64) kind(1))', 2, '', 2, 42);
  INSERT INTO HSA VALUES (@30000, @31000, 41, 42, 'hsa_init', '()', 1, '', 3, 42);
  INSERT INTO OPS VALUES (@6000, @56000, 2, 1, 'gemm', 41, 42, 0, 1, '', 8, 0),
    (@56000, @57000, 2, 1, '"<barrier packet>"', 41, 42, 0, 1, '', 520, 0);
  INSERT INTO COPY VALUES (@11000, @19000, 2, 1, 'CopyHostToDevice', 41, 42, 0, 2, ',Size=64,', 1, 0);
  INSERT INTO KERN VALUES (0, '"gemm.kd"', 2, 41, 42, 256, 64, 4, @6001, @56001)`;

/** As rocprof draws the rows of `LEGACY`. */
function legacyTimeline(): string {
  const us = (ns: number) => Number((T + BigInt(ns)) / 1000n);
  const slice = (Name: string, pid: number, tid: number, from: number, to: number, more = {}) => ({
    ...{ ph: 'X', name: Name, pid, tid, ts: `${us(from)}`, dur: `${Math.floor((to - from) / 1000) || 1}` },
    args: { BeginNs: `${T + BigInt(from)}`, EndNs: `${T + BigInt(to)}`, pid: '41', tid: '42', Name, ...more },
  });
  const arrow = (id: number, from: number, pid: number, to: number) => [
    { ts: us(from), ph: 's', cat: 'DataFlow', id, pid: 2, tid: 42, name: 'dep' },
    { ts: us(to), ph: 't', cat: 'DataFlow', id, pid, tid: 0, name: 'dep' },
  ];
  const labels = {
    0: 'Markers and Ranges',
    1: 'COPY',
    2: 'CPU HIP API',
    3: 'CPU HSA API',
    8: 'GPU2',
    520: 'GPU Barriers2',
  };
  const traceEvents = [
    {},
    ...Object.entries(labels).map(([pid, name]) => ({
      args: { name },
      ph: 'M',
      pid: +pid,
      name: 'process_name',
    })),
    slice('step', 0, 42, 0, 9000),
    slice('here', 0, 42, 500, 501),
    slice('gemm.kd', 8, 42, 6001, 56001, { KernelName: 'gemm.kd' }),
    slice('hsa_init', 3, 42, 30000, 31000),
    slice('CopyHostToDevice', 1, 0, 11000, 19000, { 'dev-id': '2', Data: ',Size=64,' }),
    slice('hipLaunchKernel', 2, 42, 1000, 5000),
    slice('hipMemcpy', 2, 42, 10000, 20000, { args: '( dst(0x10) src(0x20) sizeBytes(64) kind(1))' }),
    slice('gemm', 8, 0, 6000, 56000, { 'queue-id': '1' }),
    slice('<barrier packet>', 520, 0, 56000, 57000),
    ...arrow(0, 3000, 8, 6000),
    ...arrow(1, 11000, 1, 11000),
  ];
  return JSON.stringify({ traceEvents }, null, 1);
}

describe('legacy rocprof', () => {
  const LEGACY_CSV = `"Index","KernelName","gpu-id","pid","tid","BeginNs","EndNs"\n0,"gemm.kd",2,41,42,${T + 6001n},${T + 56001n}\n`;
  const whole = (folder = tempFolder()) => {
    database('results.db', LEGACY, folder);
    saved('results.json', legacyTimeline(), folder);
    saved('results.csv', LEGACY_CSV, folder);
    return folder;
  };

  test.each([
    ['its database', () => database('results.db', LEGACY)],
    ['its timeline', () => saved('results.json', legacyTimeline())],
    ['a folder of all its files', whole],
  ])('%s', async (_, make) => {
    const { trace, notes } = await openTraces([make()]);
    expect(trace.processes.map(({ pid }) => pid)).toEqual([41]);
    const [process] = trace.processes;
    expect(lines(process, 'dispatches', 'agent queue rangeName')).toEqual(['gemm 6000 56000 GPU2 1 step']);
    expect(lines(process, 'copies', 'agent size rangeName')).toEqual([
      'MEMORY_COPY_HOST_TO_DEVICE 11000 19000 GPU2 64 -',
    ]);
    expect(
      lines(process, 'calls', 'thread argumentsSize').map((it) => it.replace(/ [1-9]\d*$/, ' kept')),
    ).toEqual([
      expect.stringMatching(/^here 500 500 42/),
      'hipLaunchKernel 1000 5000 42 0',
      'hipMemcpy 10000 20000 42 kept',
      'hsa_init 30000 31000 42 0',
      expect.stringMatching(/^step 0 9000 42/),
    ]);
    for (const words of ['barrier packets (1)', 'listed twice (1)']) expect(notes.join()).toContain(words);
    trace.close();
  });

  test('a database of dispatches alone', async () => {
    const drops = ['rocTX', 'HIP', 'HSA', 'OPS', 'COPY'].map((it) => `DROP TABLE ${it}`).join(';');
    const { trace, notes } = await openTraces([database('results.db', `${LEGACY}; ${drops}`)]);
    expect(lines(trace.processes[0], 'dispatches', 'agent gridX workgroupX')).toEqual([
      'gemm 6001 56001 GPU2 256 64',
    ]);
    expect(notes.join()).toContain('counters (1)');
    trace.close();
  });

  test('dispatches without times are refused with the cure', async () => {
    const path = database(
      'results.db',
      `CREATE TABLE KERN ("Index", KernelName); INSERT INTO KERN VALUES (0, 'gemm')`,
    );
    await expect(openTraces([path])).rejects.toThrow('need --timestamp on');
  });

  test("rocprofv2's timeline", async () => {
    const slice = (name: string, pid: number, tid: number, ts: number, dur: number, cid: number) => ({
      args: { cid },
      dur: `${dur}`,
      name,
      ph: 'X',
      pid,
      tid,
      ts: `${5000 + ts}`,
    });
    const traceEvents = [
      ...['CPU', 'GPU', 'COPY'].map((name, i) => ({
        args: { name },
        name: 'process_name',
        ph: 'M',
        pid: i + 1,
      })),
      slice('CopyDeviceToHost', 3, 1, 70, 5, 2),
      slice('step', 1, 42, 0, 10, 0),
      slice('hipLaunchKernel', 1, 42, 2, 3, 1),
      slice('gemm', 2, 3, 6, 50, 1),
      slice('other', 9, 9, 6, 50, 1),
    ];
    const { trace, notes } = await openTraces([saved('41_output.json', JSON.stringify({ traceEvents }))]);
    const [process] = trace.processes;
    expect(lines(process, 'dispatches', 'agent thread rangeName', 5_000_000n)).toEqual([
      'gemm 6000 56000 GPU2 42 step',
    ]);
    expect(lines(process, 'copies', 'sourceAgent', 5_000_000n)).toEqual([
      'MEMORY_COPY_DEVICE_TO_HOST 70000 75000 GPU2',
    ]);
    expect(notes.join()).toContain("slices of 'no name' (1)");
    trace.close();
  });
});

describe('limits', () => {
  const ENDLESS = 'WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id FROM n';
  const PROCESS =
    'CREATE TABLE rocpd_info_process (id integer PRIMARY KEY, nid); CREATE TABLE rocpd_info_node (id integer PRIMARY KEY)';

  test.each([
    ['rpd', `${rpd(2)}; DROP TABLE rocpd_op; CREATE VIEW rocpd_op AS ${ENDLESS}`],
    ['rocprof', `CREATE VIEW HIP AS ${ENDLESS}`],
    [
      'rocpd',
      `${PROCESS}; INSERT INTO rocpd_info_process VALUES (1, 1); CREATE VIEW rocpd_metadata AS ${ENDLESS}`,
    ],
  ])('a table of %s that is a view is refused', async (_, sql) => {
    await expect(openTraces([database('t.db', sql)])).rejects.toThrow(
      /t\.db: \w+ is a view in place of a table/,
    );
  });

  test('query refuses an endless view, and runs a costly one that ends', async () => {
    const views = `CREATE VIEW kernels AS ${ENDLESS}; CREATE VIEW top AS ${ENDLESS} LIMIT 3`;
    const path = database('t.db', `${PROCESS}; CREATE TABLE rocpd_metadata (tag, value); ${views}`);
    expect(await refusal(1, 'query', path, 'SELECT count(*) FROM kernels')).toContain(
      'the view kernels is endless or huge',
    );
    expect((await cli('query', path, 'SELECT sum(id) FROM top', '--csv')).stdout).toMatch(/\n6\n/);
  });
});
