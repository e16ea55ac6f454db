// The bytes and bandwidth of PyTorch's collectives, also after a conversion.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportOn, saved, succeeding } from '../../support/subcommands.js';
import { tempFolder } from '../../support/temp.js';

const event = (cat: string, name: string, ts: number, dur: number, args = {}) => ({
  ...{ ph: 'X', cat, name, ts, dur, args },
  ...(cat === 'kernel' ? { pid: 0, tid: 4 } : { pid: 700, tid: 700 }),
});

const launch = (correlation: number, ts: number) => [
  event('cuda_runtime', 'hipExtLaunchKernel', ts, 5, { correlation }),
  event('kernel', 'ncclDevKernel_Generic', ts + 100, 1000, { correlation, device: 0, stream: 4 }),
];

const traceEvents = [
  event('cpu_op', 'record_param_comms', 1000, 50, {
    ...{ 'Collective name': 'allreduce', dtype: 'BFloat16', 'Group size': 8 },
    ...{ 'In msg nelems': 500_000, 'Out msg nelems': 500_000 },
  }),
  event('user_annotation', 'nccl:all_reduce', 1010, 30),
  ...launch(1, 1020),
  event('user_annotation', 'nccl:_all_gather_base', 3010, 30),
  ...launch(2, 3020),
  ...launch(3, 5020),
];

test.each([
  ['as saved', undefined, ''],
  ['as JSON', 'json', 'out_results.json'],
  ['as rocpd', 'rocpd', 'out_results.db'],
])('%s', async (_, format, file) => {
  const folder = tempFolder();
  const input = saved('ddp.pt.trace.json', JSON.stringify({ schemaVersion: 1, traceEvents }));
  if (format) await succeeding('convert', input, '-f', format, '-d', folder, '-o', 'out');
  const { collectives, families } = await reportOn(format ? join(folder, file) : input);
  const untold = { calls: 1, total_ns: 1e6, ranks: null, bytes: null, bytes_per_second: null };
  expect(collectives).toMatchObject([
    { name: 'all-gather', ...untold },
    { name: 'all-reduce', ranks: 8, bytes: 1e6, bytes_per_second: 1e9, bus_bytes_per_second: 1.75e9 },
    { name: 'unknown collective', ...untold },
  ]);
  expect(families).toEqual([{ name: 'collective', calls: 3, total_ns: 3e6, share: 1 }]);
});
