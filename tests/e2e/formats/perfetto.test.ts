import { beforeAll, describe, expect, test } from 'vitest';
import { COPY_KERNEL, isKernel, LIFELIKE } from '../../support/checks/gpu-work.js';
import { buildApp, type Run, trace } from '../../support/index.js';
import { type PerfettoTrace, queryPerfetto, readPerfetto } from '../../support/readers/perfetto.js';

const FILE = 'results.pftrace';

/** By category, the CSV file of the same records and the column of their names. */
const CSV_FILES = {
  hip_api: ['hip_api_trace', 'Function'],
  hsa_api: ['hsa_api_trace', 'Function'],
  marker_api: ['marker_api_trace', 'Function'],
  kernel_dispatch: ['kernel_trace', 'Kernel_Name'],
  memory_copy: ['memory_copy_trace', 'Direction'],
  memory_allocation: ['memory_allocation_trace', 'Operation'],
};

const demo = (): Promise<string> => buildApp('pipeline', { link: ['hip', 'roctx'], flags: ['-DWITH_ROCTX'] });

async function traced(flags: string[], ...command: string[]): Promise<[Run, PerfettoTrace]> {
  const run = await trace([...flags, '-f', 'csv', 'pftrace'], command, { env: LIFELIKE });
  expect(run.exitCode, run.stderr).toBe(0);
  const perfetto = await readPerfetto(run.file(FILE));
  expect(perfetto.complaints).toEqual([]);
  return [run, perfetto];
}

describe('the demo under --sys-trace', () => {
  let run: Run;
  let perfetto: PerfettoTrace;
  beforeAll(async () => {
    [run, perfetto] = await traced(['-s'], await demo());
  });

  test.each(Object.entries(CSV_FILES))(
    'has a slice for each record of %s',
    (category, [file, nameColumn]) => {
      const rows: Record<string, unknown>[] = run.csv(file);
      const slices = perfetto.slices.filter((slice) => slice.category === category);
      expect(slices.length).toBeGreaterThan(0);
      expect(
        slices.map(({ name, start, end, args }) => `${[name, start, end, args.corr_id]}`).sort(),
      ).toEqual(
        rows
          .map((row) => `${[row[nameColumn], row.Start_Timestamp, row.End_Timestamp, row.Correlation_Id]}`)
          .sort(),
      );
    },
  );

  test("has arrows from the program's own calls, not from the HSA calls inside them", () => {
    const chunk = [
      'enqueue chunk > hipMemcpyAsync > MEMORY_COPY_HOST_TO_DEVICE',
      'enqueue chunk > hipLaunchKernel > scale(float*, float)',
      'enqueue chunk > hipLaunchKernel > shift(float*, float)',
      'enqueue chunk > hipMemcpyAsync > MEMORY_COPY_DEVICE_TO_HOST',
    ];
    const flows = perfetto.flows.toSorted((a, b) => Number(a.from.start - b.from.start));
    const work = (name: string) => name.replace(COPY_KERNEL, 'MEMORY_COPY_DEVICE_TO_HOST');
    expect(
      flows.map(({ from, to }) => `${from.parent?.name} > ${from.name} > ${work(to.name)} on ${to.track}`),
    ).toEqual(
      [1, 2, 1, 2, 1, 2, 1, 2].flatMap((stream) =>
        chunk.map((arrow) => `${arrow} on STREAM [" ${stream} "] `),
      ),
    );
  });

  test("counts the program's 8 MiB on the GPU", () => {
    const samples = perfetto.counters['ALLOCATE BYTES on Agent [1] (GPU)'].map(([, bytes]) => bytes);
    const steps = samples.slice(1).map((bytes, i) => bytes - samples[i]);
    expect(steps.filter((step) => Math.abs(step) === 8 << 20)).toEqual([8 << 20, -(8 << 20)]);
  });

  test("meets what AMD's test reader requires", async () => {
    expect(perfetto.slices.filter(({ parent }) => !parent).length).toBeGreaterThan(0);
    expect(perfetto.slices.filter(({ name, category, track }) => !(name && category && track))).toEqual([]);
    expect(Object.keys(perfetto.counters).filter((name) => /^agent/i.test(name))).toEqual([]);
    const owners = await queryPerfetto(run.file(FILE), (query) =>
      query(`
        select distinct pid from slice left join (
          select id track_id, upid from process_track
          union select t.id, upid from thread_track t join thread using (utid)
        ) using (track_id) left join process using (upid)`),
    );
    expect(owners).toEqual([{ pid: BigInt(run.csv('hip_api_trace')[0].Process_Id) }]);
  });
});

test('a graph launch has an arrow to each of its nodes', async () => {
  const app = await buildApp('replay_graph', { link: ['hip', 'roctx'] });
  const [, { slices, flows }] = await traced(['-r'], app, 'chain');
  const launches = slices.filter(({ name }) => name === 'hipGraphLaunch');
  expect(launches.map((launch) => flows.filter(({ from }) => from === launch).length)).toEqual(
    Array(33).fill(128),
  );
});

test.each([
  [[], /^STREAM/],
  [['--group-by-queue'], /^COMPUTE Agent \[1\] QUEUE \[\d\] GPU$/],
])('kernels alone, with %j, go on tracks like %s', async (flags, pattern) => {
  const [run, { slices }] = await traced(['--kernel-trace', ...flags], await demo());
  expect(slices.filter(({ name }) => name !== COPY_KERNEL)).toHaveLength(16);
  expect(slices.map(({ track }) => track)).toEqual(
    run
      .gpuLog()
      .filter(isKernel)
      .map(() => expect.stringMatching(pattern)),
  );
});
