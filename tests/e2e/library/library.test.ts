// The package as its users meet it: `list`, saved traces, the types and the manual's example.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getKind, getOperation, listKinds, openTrace } from '../../../src/library/index.js';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, LEAK_WARNING, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';

/** `rocprofiler_callback_tracing_kind_t`, from 1. */
const AMD_KINDS = `HSA_CORE_API HSA_AMD_EXT_API HSA_IMAGE_EXT_API HSA_FINALIZE_EXT_API HIP_RUNTIME_API
  HIP_COMPILER_API MARKER_CORE_API MARKER_CONTROL_API MARKER_NAME_API CODE_OBJECT SCRATCH_MEMORY KERNEL_DISPATCH
  MEMORY_COPY RCCL_API OMPT MEMORY_ALLOCATION RUNTIME_INITIALIZATION ROCDECODE_API ROCJPEG_API HIP_STREAM
  MARKER_CORE_RANGE_API`.split(/\s+/);

const list = (...words: string[]) => untraced([rocprofTs, 'list', ...words]);

/** A folder with the package installed, and these files. */
function project(files: Record<string, string>): string {
  const folder = tempFolder();
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(projectRoot, join(folder, 'node_modules/rocprof-ts'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

test("list has AMD's kinds under AMD's numbers, each with operations that can be looked up", async () => {
  const rows = (await list()).stdout.trim().split('\n');
  expect(rows.map((row) => row.trim().split(/ +/, 2))).toEqual(
    [...AMD_KINDS, 'MPI_API'].map((name, at) => [`${at + 1}`, name]),
  );
  expect(JSON.parse((await list('--json')).stdout)).toEqual(listKinds());
  for (const { id, name, operations } of listKinds()) {
    expect(operations.length, name).toBeGreaterThan(0);
    for (const operation of operations) {
      expect(getOperation(id, operation.name)).toBe(operation);
      expect(getOperation(name, operation.id)).toBe(operation);
    }
  }
});

test("list KIND has the operations' parameters, and a wrong name gets the nearest", async () => {
  expect((await list('hip_runtime_api')).stdout).toMatch(
    /^ *\d+ {2}hipMalloc\(void\*\* ptr, size_t size\)$/m,
  );
  expect(JSON.parse((await list('5', '--json')).stdout)).toEqual(getKind('HIP_RUNTIME_API'));
  expect(await list('rccl')).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: "rocprof-ts: error: there is no tracing kind 'rccl'. Did you mean RCCL_API?\n",
  });
});

test('a saved trace has the records of its CSV files', async () => {
  const run = await trace(['-r', '-f', 'csv', 'capture'], [await buildApp('round_trip')]);
  const saved = await openTrace(run.file('.capture'));
  expect(saved.verdict).toEqual({ complete: true, problems: [] });
  for (const [kind, file] of [
    ['HIP_RUNTIME_API', 'hip_api_trace'],
    ['KERNEL_DISPATCH', 'kernel_trace'],
    ['MEMORY_COPY', 'memory_copy_trace'],
    ['MEMORY_ALLOCATION', 'memory_allocation_trace'],
  ]) {
    const spans = [...saved.records([kind])].map(
      (r) => 'endNs' in r && `${r.correlationId} ${r.startNs} ${r.endNs}`,
    );
    const rows = run
      .csv(file)
      .map((row) => `${row.Correlation_Id} ${row.Start_Timestamp} ${row.End_Timestamp}`);
    expect(spans.sort()).toEqual(rows.sort());
  }
  const records = [...saved.records()];
  expect(records.find(({ operation }) => operation === 'hipMalloc')).toMatchObject({
    pid: saved.processes[0].pid,
    args: { size: 3n << 20n },
    outputs: { ptr: BigInt(run.stdout) },
  });
  expect(records).toContainEqual(expect.objectContaining({ type: 'dispatch', kernelName: 'work(char*)' }));
  expect(() => saved.records(['nothing'])).toThrow(expect.objectContaining({ code: 'UNKNOWN_KIND' }));

  const reading = saved.records();
  reading.next();
  saved.close();
  expect(() => reading.next()).toThrow(expect.objectContaining({ code: 'CANNOT_READ' }));
  for (const path of [join(run.folder, 'none'), tempFolder(), rocprofTs])
    await expect(openTrace(path)).rejects.toMatchObject({ code: 'CANNOT_READ' });
});

test("the manual's example runs, and prints what the manual shows", async () => {
  const manual = readFileSync(join(projectRoot, 'docs/library.md'), 'utf8');
  const [example, shown] = [...manual.matchAll(/^```\w*\n(.*?)^```$/gms)].map(([, block]) => block);
  const cwd = project({ 'watch.mjs': example });
  const run = await untraced([process.execPath, 'watch.mjs', await buildApp('one_kernel')], { cwd });
  const general = (text: string) =>
    text
      .replace(/0x\w+|\d+ ns/g, '#')
      .split('\n')
      .sort();
  expect([run.exitCode, run.stderr.replace(LEAK_WARNING, '')]).toEqual([0, '']);
  expect(general(run.stdout)).toEqual(general(shown));
});

test('a host that exits in a callback leaves no file, and its program runs on', async () => {
  const cwd = project({
    'exit.cjs': `const { TracedRun } = require('rocprof-ts');
      new TracedRun(process.argv.slice(2)).subscribe('HIP_RUNTIME_API', () => process.exit(7)).start();`,
  });
  const TMPDIR = tempFolder();
  const program = ['sh', '-c', '"$0" 300000 && echo survived', await buildApp('call_loop')];
  const run = await untraced([process.execPath, 'exit.cjs', ...program], { cwd, env: { TMPDIR } });
  expect([run.exitCode, run.stdout, run.stderr.replace(LEAK_WARNING, '')]).toEqual([7, 'survived\n', '']);
  expect(readdirSync(TMPDIR).filter((name) => !name.startsWith('vgpu-'))).toEqual([]);
});

test('ES modules and CommonJS get the same exports, with types that need no others', async () => {
  const typed = `import { TracedRun, TracingError, type TraceEvent } from 'rocprof-ts';
    export const times = (event: TraceEvent): bigint => (event.type === 'dispatch' ? event.endNs : 0n);
    export const code: string = new TracingError('CANNOT_RUN', '').code;
    // @ts-expect-error An entry has no end.
    new TracedRun(['app']).subscribe('OMPT', (event) => event.phase === 'enter' && event.endNs);`;
  const cwd = project({
    'a.mts': typed,
    'b.cts': typed,
    'names.mjs': `import * as imported from 'rocprof-ts';
      import { createRequire } from 'node:module';
      const required = createRequire(import.meta.url)('rocprof-ts');
      console.log(Object.keys(required).filter((name) => imported[name] === required[name]).sort().join(' '));`,
  });
  const flags = '--noEmit --strict --module node16 --lib es2022 --skipLibCheck false'.split(' ');
  const checked = await untraced([join(projectRoot, 'node_modules/.bin/tsc'), ...flags, 'a.mts', 'b.cts'], {
    cwd,
  });
  expect(checked).toMatchObject({ stdout: '', exitCode: 0 });
  expect((await untraced([process.execPath, 'names.mjs'], { cwd })).stdout).toBe(
    'CallbackError TracedRun TracingError getKind getOperation listKinds openTrace\n',
  );
});
