// Graphs in the report and in SQL, from each format.
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, trace } from '../../support/index.js';
import { kinetoFixture } from '../../support/kineto.js';
import { reportOn, succeeding } from '../../support/subcommands.js';

const NODES = 128;
const REPLAYS = 32;
let run: Run;

const rowsOf = async (input: string, sql: string) =>
  JSON.parse((await succeeding('query', input, sql, '--json')).stdout);

beforeAll(async () => {
  const app = await buildApp('replay_graph', { link: ['hip', 'roctx'] });
  run = await trace(['--runtime-trace', '-f', 'capture', 'json', 'rocpd', 'csv'], [app, 'chain']);
});

test.each(['.capture', 'results.json', '.db'])(
  '%s has each graph, its launches and its nodes',
  async (ending) => {
    const { graphs = [], kernels } = await reportOn(run.file(ending));
    const rows = graphs.toSorted((a, b) => Number(a.id) - Number(b.id));
    expect(rows).toMatchObject([
      { id: 1, launches: REPLAYS, nodes: NODES },
      { id: 2, launches: 1, nodes: NODES },
    ]);
    expect(rows[0].gpu_ns + rows[1].gpu_ns).toBe(kernels?.reduce((sum, it) => sum + it.total_ns, 0));
    const sql = 'SELECT graph_id AS id, launches, nodes, gpu_time AS gpu_ns FROM graphs ORDER BY 1';
    expect(rows).toMatchObject(await rowsOf(run.file(ending), sql));
  },
);

test('in CSV, which names no graph, launches of the same kernels are of one', async () => {
  const { graphs } = await reportOn(run.file('kernel_trace.csv'), run.file('hip_api_trace.csv'));
  expect(graphs).toMatchObject([{ launches: REPLAYS + 1, nodes: NODES }]);
});

test("PyTorch's graphs have a row for each launch", async () => {
  const input = kinetoFixture('graphed');
  expect((await succeeding('report', input)).stdout).toMatch(/^graph 1 +2 +132 /m);
  expect(await rowsOf(input, 'SELECT launch, nodes FROM graph_launches')).toEqual([
    { launch: 1, nodes: 132 },
    { launch: 2, nodes: 132 },
  ]);
});
