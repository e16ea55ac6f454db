// Without HIP's calls, rocprofv3's files tie a kernel only to its innermost range.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/index.js';
import { reportOn } from '../../support/subcommands.js';

const MARKERS = `Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp
MARKER_CORE_RANGE_API,step,7,7,1,1000,9000
MARKER_CORE_RANGE_API,forward,7,7,2,2000,3000
MARKER_CORE_RANGE_API,backward,7,7,3,4000,5000
MARKER_CORE_RANGE_API,other,7,8,4,1000,9000
`;
const KERNELS = `Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp
KERNEL_DISPATCH,Agent 1,1,7,1,1,gemm,2,10000,10100
KERNEL_DISPATCH,Agent 1,1,7,2,1,gemm,3,11000,11200
KERNEL_DISPATCH,Agent 1,1,7,3,1,gemm,3,12000,12200
KERNEL_DISPATCH,Agent 1,1,7,4,1,gemm,1,13000,13007
`;

test('the ranges around that one get its GPU time too', async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, '7_marker_api_trace.csv'), MARKERS);
  writeFileSync(join(folder, '7_kernel_trace.csv'), KERNELS);
  const { ranges } = await reportOn(folder);
  expect(Object.fromEntries((ranges ?? []).map(({ name, gpu_ns }) => [name, gpu_ns]))).toEqual({
    step: 507,
    forward: 100,
    backward: 400,
    other: 0,
  });
});
