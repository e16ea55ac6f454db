import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvOf } from '../../support/csv-text';
import { type PlainProcess, randomProcess, SEEDED } from '../../support/made-up/memory-trace';

const shape = { workgroupX: 64, workgroupY: 2, workgroupZ: 1, gridX: 4096, gridY: 6, gridZ: 3 };
const dispatch = { operation: 'KERNEL_DISPATCH_COMPLETE', queue: 3, stream: 5, ...shape };
const block = { agent: 1, size: 4096, address: 0x7f10a0200000 };
const scratch = { agent: 2, size: 1 << 20, queue: 3, thread: 4103, flags: 1 };

const WORK: PlainProcess = {
  originNs: 9_000_000_000n,
  dispatches: [
    {
      ...dispatch,
      name: 'scale(float*, int)',
      kernel: 1,
      agent: 1,
      privateBytes: 24,
      correlation: 9,
      start: 10,
      end: 90,
    },
    { ...dispatch, name: '"unknown"', kernel: 0, agent: Number.NaN, correlation: 10, start: 90, end: 110 },
  ],
  copies: [
    { operation: 'MEMORY_COPY_HOST_TO_DEVICE', sourceAgent: 0, agent: 2, correlation: 8, start: 5, end: 9 },
  ],
  memory: [
    { ...block, operation: 'MEMORY_ALLOCATION_ALLOCATE', correlation: 7, start: 1, end: 3 },
    { ...scratch, operation: 'SCRATCH_MEMORY_ALLOC', start: 9, end: 10 },
    { ...scratch, operation: 'SCRATCH_MEMORY_FREE', start: 91, end: 93 },
    { ...block, operation: 'MEMORY_ALLOCATION_FREE', correlation: 11, start: 120, end: 123 },
  ],
};

test("the GPU's files have rocprofv3's form, byte for byte", () => {
  expect(csvOf(WORK)).toMatchObject({
    kernel_trace: `"Kind","Agent_Id","Queue_Id","Stream_Id","Thread_Id","Dispatch_Id","Kernel_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp","LDS_Block_Size","Scratch_Size","VGPR_Count","Accum_VGPR_Count","SGPR_Count","Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z"
"KERNEL_DISPATCH","Agent 1",3,5,4100,1,1,"scale(float*, int)",9,9000000010,9000000090,512,24,8,0,16,64,2,1,4096,6,3
"KERNEL_DISPATCH","",3,5,4100,2,0,"""unknown""",10,9000000090,9000000110,,0,,,,64,2,1,4096,6,3
`,
    memory_copy_trace: `"Kind","Direction","Stream_Id","Source_Agent_Id","Destination_Agent_Id","Correlation_Id","Start_Timestamp","End_Timestamp"
"MEMORY_COPY","MEMORY_COPY_HOST_TO_DEVICE",0,"Agent 0","Agent 2",8,9000000005,9000000009
`,
    memory_allocation_trace: `"Kind","Operation","Agent_Id","Allocation_Size","Address","Correlation_Id","Start_Timestamp","End_Timestamp"
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 1",4096,"0x00007f10a0200000",7,9000000001,9000000003
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_FREE","",0,"0x00007f10a0200000",11,9000000120,9000000123
`,
    scratch_memory_trace: `"Kind","Operation","Agent_Id","Queue_Id","Thread_Id","Alloc_Flags","Start_Timestamp","End_Timestamp","Allocation_Size"
"SCRATCH_MEMORY","SCRATCH_MEMORY_ALLOC","Agent 2",3,4103,1,9000000009,9000000010,1048576
"SCRATCH_MEMORY","SCRATCH_MEMORY_FREE","Agent 2",3,4103,1,9000000091,9000000093,0
`,
  });
});

test('every domain has statistics', () => {
  const totals = Object.entries(csvOf(WORK, { stats: true }))
    .filter(([name]) => name.endsWith('_stats'))
    .map(([name, text]) => [name, parse(text, { from: 2 }).map((row) => row.slice(0, 3).join(' '))]);
  expect(Object.fromEntries(totals)).toEqual({
    kernel_stats: ['scale(float*, int) 1 80', '"unknown" 1 20'],
    memory_copy_stats: ['MEMORY_COPY_HOST_TO_DEVICE 1 4'],
    memory_allocation_stats: ['MEMORY_ALLOCATION_FREE 1 3', 'MEMORY_ALLOCATION_ALLOCATE 1 2'],
    scratch_memory_stats: ['SCRATCH_MEMORY_FREE 1 2', 'SCRATCH_MEMORY_ALLOC 1 1'],
    domain_stats: ['KERNEL_DISPATCH 2 100', 'MEMORY_ALLOCATION 2 5', 'MEMORY_COPY 1 4', 'SCRATCH_MEMORY 2 3'],
  });
});

test.each([
  ['absolute', '"Agent 0","Agent 3"'],
  ['relative', '"Agent 0","Agent 2"'],
  ['type-relative', '"CPU 0","GPU 1"'],
] as const)('%s agents are %s', (agentIndex, cells) => {
  expect(csvOf(WORK, { agentIndex }).memory_copy_trace).toContain(cells);
});

test("a strict parser gets back the GPU's records of a random trace", () => {
  const property = fc.property(randomProcess, (plain) => {
    const files = csvOf(plain);
    function expectRows<T extends { start: number; end: number }>(
      file: string,
      records: readonly T[],
      cells: (record: T) => object,
    ): void {
      const expected = records.map((record) => {
        const [Start_Timestamp, End_Timestamp] = [record.start, record.end].map(
          (time) => plain.originNs + BigInt(time),
        );
        const entries = Object.entries({ ...cells(record), Start_Timestamp, End_Timestamp });
        return Object.fromEntries(entries.map(([column, value]) => [column, String(value)]));
      });
      expect(parse(files[file] ?? '', { columns: true })).toMatchObject(expected);
    }
    const memory = (prefix: string) => plain.memory.filter(({ operation }) => operation.startsWith(prefix));
    const sizeOf = (it: { operation: string; size?: number }) =>
      it.operation.endsWith('FREE') ? 0 : it.size;
    expectRows('kernel_trace', plain.dispatches, (it) => ({
      ...{ Agent_Id: `Agent ${it.agent}`, Queue_Id: it.queue, Stream_Id: it.stream, Thread_Id: it.thread },
      ...{ Dispatch_Id: it.id, Kernel_Id: it.kernel, Correlation_Id: it.correlation },
      ...{ Scratch_Size: it.privateBytes, Workgroup_Size_Y: it.workgroupY, Grid_Size_Z: it.gridZ },
    }));
    expectRows('memory_copy_trace', plain.copies, (it) => ({
      ...{ Direction: it.operation, Stream_Id: it.stream, Correlation_Id: it.correlation },
      ...{ Source_Agent_Id: `Agent ${it.sourceAgent}`, Destination_Agent_Id: `Agent ${it.agent}` },
    }));
    expectRows('memory_allocation_trace', memory('MEMORY'), (it) => ({
      ...{ Operation: it.operation, Allocation_Size: sizeOf(it), Correlation_Id: it.correlation },
      Address: `0x${it.address?.toString(16).padStart(16, '0')}`,
    }));
    expectRows('scratch_memory_trace', memory('SCRATCH'), (it) => ({
      ...{ Operation: it.operation, Allocation_Size: sizeOf(it), Queue_Id: it.queue, Thread_Id: it.thread },
    }));
  });
  fc.assert(property, SEEDED);
});
