// The roctxName* calls, on real HIP and a stand-in for librocprofiler-sdk-roctx.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { buildApp, newestRuntime, type Run, trace } from '../../support/index.js';
import { newerRoctxStandIn } from '../../support/programs/library-stand-ins.js';
import { namedRecords, readResults } from '../../support/readers/json.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { readOtf2 } from '../../support/readers/otf2.js';
import { queryPerfetto, readPerfetto } from '../../support/readers/perfetto.js';
import { query } from '../../support/readers/rocpd.js';

const STREAM = 'the "fast" lane';

async function traceNames(flags: string[]): Promise<Run> {
  const app = await buildApp('names', {
    runtime: newestRuntime,
    link: ['hip', 'hsa'],
    flags: [await newerRoctxStandIn()],
  });
  const run = await trace(flags, [app]);
  expect(run.stderr).toContain('complete: no record was lost');
  return run;
}

async function trackOf(run: Run): Promise<Record<string, string>> {
  const { slices } = await readPerfetto(run.file('.pftrace'));
  return Object.fromEntries(slices.map(({ name, track }) => [name, track]));
}

test('the calls are recorded, and threads and streams bear their last names', async () => {
  const run = await traceNames(['-r', '-f', 'json', 'pftrace', 'rocpd', 'otf2']);
  const calls = namedRecords(readResults(run.file('.json')), 'marker_api');
  expect(calls.map(({ name, args }) => `${name} ${args[0].value}`)).toEqual([
    'roctxNameOsThread forgotten',
    'roctxNameOsThread driver',
    `roctxNameHipStream ${STREAM}`,
    'roctxNameHipDevice left',
    'roctxNameHipDevice no such device',
    'roctxNameHsaAgent right',
    'roctxNameHsaAgent (null)',
    'roctxNameOsThread worker',
  ]);
  expect(run.stdout.match(/^library: (thread|stream|device|agent)$/gm)).toHaveLength(calls.length);
  expect(schemaErrors(readFileSync(run.file('.json'), 'utf8'))).toEqual([]);

  expect(await trackOf(run)).toMatchObject({
    'on_first()': `STREAM [" 2 "]: ${STREAM}`,
    hipSetDevice: expect.stringMatching(/^THREAD 1 \(\d+\): worker$/),
  });
  const threads = await queryPerfetto(run.file('.pftrace'), (ask) =>
    ask('select name from thread where tid > 0'),
  );
  expect(threads).toEqual([{ name: 'driver' }]);

  const column = (sql: string) => query(run.file('.db'), sql).flatMap(Object.values);
  expect(column('SELECT name FROM rocpd_info_thread WHERE name NOT NULL ORDER BY name')).toEqual([
    'driver',
    'worker',
  ]);
  expect(column("SELECT user_name FROM rocpd_info_agent WHERE type = 'GPU' ORDER BY id")).toEqual([
    'left',
    'right',
  ]);
  expect(column('SELECT name FROM rocpd_info_stream WHERE id = 2')).toEqual([STREAM]);
  const { spans } = await readOtf2(run.file('.otf2'));
  expect(spans.find(({ name }) => name === 'hipSetDevice')?.location).toMatch(/: worker$/);
});

test('GPUs bear their names, also where markers are not traced', async () => {
  const run = await traceNames(['--kernel-trace', '--group-by-queue', '-f', 'pftrace']);
  expect(await trackOf(run)).toEqual({
    'on_first()': expect.stringMatching(/^COMPUTE Agent \[1\] .*: left$/),
    'on_second()': expect.stringMatching(/^COMPUTE Agent \[2\] .*: right$/),
  });
});
