// --runtime-init-trace and --code-object-trace.
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FIVE_FORMATS, readFiveFormats, type Span } from '../../support/checks/five-formats.js';
import { buildApp, type Run, runtimes, trace } from '../../support/index.js';
import { buildModule } from '../../support/programs/modules.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { readPerfetto } from '../../support/readers/perfetto.js';

const BOTH = ['--runtime-init-trace', '--code-object-trace'];

async function twoModules(runtime = runtimes[0]): Promise<string[]> {
  const app = await buildApp('module_cycles', { runtime });
  return [app, await buildModule('left'), 'left', await buildModule('right'), 'right'];
}

/** In time order, which the file is not: HIP's handler thread unloads a module if it held the last reference. */
function loadsAndUnloads(run: Run) {
  return run.csv('code_object_trace').sort((a, b) => Number(a.Start_Timestamp - b.Start_Timestamp));
}

test.for(runtimes)(
  'HIP $version: each runtime starts once, and each module comes and goes',
  async (runtime) => {
    const run = await trace([...BOTH, '-f', 'csv'], await twoModules(runtime));
    expect(run.stderr).toContain('complete: no record was lost');
    const starts = run.csv('runtime_initialization_trace');
    expect(starts.map((row) => [row.Function, row.Instance])).toEqual([
      ['RUNTIME_INITIALIZATION_HIP', '0'],
      ['RUNTIME_INITIALIZATION_HSA', '0'],
    ]);
    const hip = realpathSync(runtime.hipLibrary);
    expect(realpathSync(starts[0].Library)).toBe(hip);
    expect(starts[0].Version).toBe(hip.split('.so.')[1]);

    // The GPU ran each kernel from a code object that was loaded before, and unloaded after.
    const rows = loadsAndUnloads(run);
    const kernels = run
      .gpuLog()
      .flatMap((it) => (it.op === 'dispatch' && /^(left|right)/.test(it.name) ? it : []));
    expect(kernels).toHaveLength(2);
    for (const { kernel_object, start, end } of kernels) {
      const there = rows.filter((row) => {
        const offset = BigInt(kernel_object) - BigInt(row.Load_Base);
        return offset >= 0n && offset < BigInt(row.Load_Size);
      });
      const load = there.findLast((row) => row.Start_Timestamp < start);
      expect(load).toMatchObject({
        Function: 'CODE_OBJECT_LOAD',
        Agent_Id: 'Agent 1',
        URI: expect.stringContaining('://'),
      });
      const unload = there.find((row) => row.Start_Timestamp > end);
      expect(unload).toMatchObject({ Function: 'CODE_OBJECT_UNLOAD', Code_Object_Id: load?.Code_Object_Id });
    }
  },
);

test('events are in every format and in the statistics, and only if named', async () => {
  const command = await twoModules();
  const run = await trace(['-r', ...BOTH, '--stats', '-o', 'run', '-f', ...FIVE_FORMATS], command);
  const views = await readFiveFormats(join(run.folder, 'run'));
  const events = (spans: Span[]) =>
    spans
      .filter(({ category }) => /^(code_object|runtime_initialization)$/.test(category))
      .map(({ category, name, start, end, thread }) => [start, end, category, name, thread].join())
      .sort();
  for (const format of FIVE_FORMATS) expect(events(views[format]), format).toEqual(events(views.csv));
  expect(schemaErrors(readFileSync(run.file('results.json'), 'utf8'))).toEqual([]);
  const rows = loadsAndUnloads(run);
  expect(run.csv('code_object_stats').reduce((sum, row) => sum + Number(row.Calls), 0)).toBe(rows.length);
  const { slices } = await readPerfetto(run.file('.pftrace'));
  expect(
    slices.filter(({ category }) => category === 'code_object').map(({ args }) => [args.uri, args.load_base]),
  ).toEqual(rows.map((row) => [row.URI, BigInt(row.Load_Base)]));

  const without = await trace(['-s', '-f', 'csv'], command);
  expect(without.files().filter((name) => /code_object|initialization/.test(name))).toEqual([]);
});
