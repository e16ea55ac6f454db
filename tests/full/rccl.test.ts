// Real RCCL. Its kernels do not execute, so a collective moves no data and waits for no rank.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Hooking } from '../../src/capture/journal/layout.js';
import { librariesIn } from '../../src/cli/doctor/probe.js';
import { catalog } from '../../src/model/catalog/catalog.js';
import { readRows } from '../../src/model/catalog/tsv.js';
import { type CapturedCall, capturedCalls } from '../support/captured-calls.js';
import { falseAmong, slotConditions } from '../support/checks/abi.js';
import { expectTruth, LIFELIKE, workOf } from '../support/checks/gpu-work.js';
import { expectSameWork } from '../support/checks/same-work.js';
import { keepingJournal, type Run, tempFolder, trace, untraced } from '../support/index.js';
import { buildWithRccl, RCCL_ENV, rcclHeaders } from '../support/programs/rccl.js';
import { duckdb } from '../support/readers/duckdb.js';
import { reportOn, succeeding } from '../support/subcommands.js';
import { manifestOf, WITH_MANIFEST } from '../support/verdict.js';

const JOBS = [
  { name: 'one rank', word: '1', processes: 1, env: { VGPU_COUNT: '1' } },
  { name: 'two GPUs in one process', word: '2', processes: 1, env: {} },
  { name: 'two processes', word: 'forked', processes: 2, env: {} },
];
const FLAGS = ['--runtime-trace', ...WITH_MANIFEST, '-f', 'capture'];
/** With an empty cache, the first run also cuts the library down and patches it. */
const PATIENCE_MS = 600_000;

/** Of HIP and RCCL. */
function hookingsOf(run: Run): Set<Hooking> {
  const libraries = librariesIn(run.file('.journal'));
  return new Set(libraries.filter(({ path }) => /libamdhip64|librccl/.test(path)).map((it) => it.hooking));
}

/** As the program prints it. */
function lineOf({ thread, name, arguments: passed = [] }: CapturedCall): string {
  const values = passed.map(({ parameter, value }) => (parameter.type.kind === 'struct' ? '' : value));
  return [thread, name, ...values].join('\t');
}

test("our table has the slots, signatures and enumerators of RCCL's header", async () => {
  const header = readFileSync(join(rcclHeaders(), 'rccl/amd_detail/api_trace.h'), 'utf8');
  const slots = header.match(/\w+_fn;/g)?.length ?? 0;
  const functions = catalog().filter(({ table, index }) => table === 'rccl' && index < slots);
  const enumerators = readRows('enums.tsv').filter(([type]) => type.startsWith('nccl'));
  const conditions = [
    `sizeof(rcclApiFuncTable) == ${8 + 8 * functions.length}`,
    'sizeof(ncclUniqueId) == 128',
    ...functions.flatMap((member) => slotConditions(member, 'rcclApiFuncTable', 8)),
    ...enumerators.map(([type, name, value]) => `${type}::${name} == ${value}`),
  ];
  expect(await falseAmong(conditions, ['hip-7', 'rccl'], 'abi_rccl.h')).toEqual([]);
});

describe.each(JOBS)('$name', ({ word, processes, env }) => {
  const options = { env: { ...LIFELIKE, ...RCCL_ENV, ...env } };
  let alone: Run;

  beforeAll(async () => {
    alone = await untraced([await buildWithRccl('collectives', 'scan'), word], options);
    expect(alone.exitCode, alone.stderr).toBe(0);
  }, PATIENCE_MS);

  describe.each(['scan', 'handshake'] as const)('by %s', (way) => {
    let run: Run;

    beforeAll(async () => {
      run = await trace(FLAGS, keepingJournal([await buildWithRccl('collectives', way), word]), options);
      expect(run.exitCode, run.stderr).toBe(0);
    }, PATIENCE_MS);

    test('is hooked that way', () => {
      expect(hookingsOf(run)).toEqual(new Set([way === 'scan' ? Hooking.Scan : Hooking.Handshake]));
    });

    test('gives the GPU the same work as untraced', () => {
      expectSameWork(run, alone);
    });

    test("the trace is complete, and has the kernels and copies of the GPU's log", () => {
      const manifest = manifestOf(run);
      expect(manifest.problems).toEqual([]);
      expect(manifest.processes).toHaveLength(processes);
      for (const { pid } of manifest.processes) {
        const work = workOf({ ...run, gpuLog: () => run.gpuLog().filter((it) => it.pid === pid) }, pid);
        expectTruth(work);
        const collectives = work.kernels.filter(({ symbol }) => symbol.includes('ncclDevKernel'));
        expect(collectives.length).toBeGreaterThan(0);
        for (const { call } of collectives) expect(work.calls.get(call)?.name).toMatch(/^nccl/);
      }
    });

    test("RCCL's rows have the arguments that the program passed", () => {
      const printed = run.stdout.match(/^\d+\tnccl.*/gm) ?? [];
      const pids = manifestOf(run).processes.map(({ pid }) => pid);
      // RCCL also calls its own functions, inside the program's calls and on threads of its own.
      const outermost = capturedCalls(run).filter(
        ({ name, ancestor, thread }) => name.startsWith('nccl') && ancestor === 0 && pids.includes(thread),
      );
      expect(printed.length).toBeGreaterThan(10);
      for (const pid of pids) {
        const ofProcess = (lines: string[]) => lines.filter((line) => line.startsWith(`${pid}\t`));
        expect(ofProcess(outermost.map(lineOf))).toEqual(ofProcess(printed));
      }
    });

    if (word !== '1')
      test('the report names each collective, with the bytes that the program passed', async () => {
        const { collectives = [] } = await reportOn(run.file('.capture'));
        const bytesOfRank = {
          'all-reduce': 1007 * 4 + 1010 + 1011,
          broadcast: 2000,
          reduce: 3000 * 8,
          'all-gather': 2 * 4000 * 2,
          'reduce-scatter': 2 * 5000 * 8,
          'all-to-all': 2 * 6000 * 2,
          'send/receive': 7000 * 4,
        };
        expect(collectives.map(({ name, ranks, bytes }) => [name, ranks, bytes]).sort()).toEqual(
          Object.entries(bytesOfRank)
            .map(([name, bytes]) => [name, 2, 2 * bytes])
            .sort(),
        );
      });

    if (word === 'forked')
      test('Parquet has the bytes and peers of both ranks, under one communicator', async () => {
        const folder = tempFolder();
        await succeeding('convert', run.file('.capture'), '-f', 'parquet', '-d', folder);
        const sql = `SELECT name, bytes, comm_size, max(root) AS root, sum(peer) AS peers, count(comm) AS calls
          FROM '**/*_communication.parquet' WHERE name IN ('ncclReduce', 'ncclSend') AND bytes > 20000
          GROUP BY name, bytes, comm_size, comm ORDER BY name`;
        expect(await duckdb(folder, sql)).toEqual([
          { name: 'ncclReduce', bytes: 3000 * 8, comm_size: 2, root: 1, peers: null, calls: 2 },
          { name: 'ncclSend', bytes: 7000 * 4, comm_size: 2, root: null, peers: 1, calls: 2 },
        ]);
      });

    test("the report does not blame the program for RCCL's own calls", async () => {
      const report = await reportOn(run.file('.capture'));
      expect(report.errors).toEqual([]);
      const rules = report.findings.map(({ rule }) => rule);
      expect(rules.filter((rule) => ['scratch-use', 'api-errors'].includes(rule))).toEqual([]);
    });
  });
});
