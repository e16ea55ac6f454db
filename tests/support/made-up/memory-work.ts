/** The GPU's side of a trace held in memory: its plain records, and random ones. */
import fc from 'fast-check';
import type { Column, Table } from '../../../src/model/batch';
import { AGENTS } from './memory-machine';

/** A column that is absent is 0, except that ids count from 1 and the thread is the pid. */
export type PlainWork<T extends Table> = {
  readonly [C in Exclude<Column<T>, 'name' | 'operation' | 'rangeName'>]?: number;
} & {
  /** A name from schemas/api/gpu.tsv. */
  readonly operation: string;
  /** If absent, the kernel's symbol or else the operation. */
  readonly name?: string;
  readonly rangeName?: string;
  readonly start: number;
  readonly end: number;
};

/** Each table in the order in which its records ended. */
export interface PlainGpu {
  readonly dispatches: readonly PlainWork<'dispatches'>[];
  readonly copies: readonly PlainWork<'copies'>[];
  readonly memory: readonly PlainWork<'memory'>[];
}

const gpu = fc.constantFrom(1, 2);
const agent = fc.nat(AGENTS.length - 1);
const size = fc.oneof(fc.integer({ min: 1, max: 4096 }), fc.integer({ min: 1, max: 2 ** 37 }));
const address = fc.integer({ min: 4096, max: 2 ** 47 });
const [grid, workgroup] = [fc.integer({ min: 1, max: 2 ** 32 - 1 }), fc.integer({ min: 1, max: 1024 })];
const queued = { delay: fc.nat(5000), length: fc.oneof(fc.nat(5000), fc.nat()), stream: fc.nat(3) };

/** What a call may cause. */
export const randomEffect = fc.record(
  {
    dispatch: fc.record({
      ...queued,
      ...{ agent: gpu, queue: fc.constantFrom(1, 3), privateBytes: fc.nat(99), groupBytes: fc.nat(65_536) },
      ...{
        gridX: grid,
        gridY: grid,
        gridZ: grid,
        workgroupX: workgroup,
        workgroupY: workgroup,
        workgroupZ: workgroup,
      },
    }),
    copy: fc.record({
      ...queued,
      agent,
      sourceAgent: agent,
      size,
      sourceAddress: address,
      destinationAddress: address,
    }),
    /** A record gives back what the last of its sort took, if that is still held. */
    memory: fc.record({
      sort: fc.constantFrom('MEMORY_ALLOCATION', 'MEMORY_ALLOCATION_VMEM', 'SCRATCH_MEMORY'),
      ...{ agent: gpu, size, address },
    }),
  },
  { requiredKeys: [] },
);

export type Effect = typeof randomEffect extends fc.Arbitrary<infer T> ? T : never;

/** The columns that say who submitted work, and when. */
export type Cause = Pick<
  PlainWork<'memory'>,
  'start' | 'thread' | 'correlation' | 'call' | 'range' | 'rangeName' | 'ancestor'
>;

/** Kernels and copies may overlap, on one queue too. Memory's records take no time, so that they nest. */
export function workOf(effects: readonly (readonly [Cause, Effect])[]): PlainGpu {
  const dispatches: PlainWork<'dispatches'>[] = [];
  const copies: PlainWork<'copies'>[] = [];
  const memory: PlainWork<'memory'>[] = [];
  const held = new Map<string, Partial<PlainWork<'memory'>>>();
  const side = (agent: number): string => (AGENTS[agent].type === 'CPU' ? 'HOST' : 'DEVICE');
  for (const [{ ancestor, start: now, ...cause }, { dispatch, copy, memory: block }] of effects) {
    const submitted = <T extends { delay: number; length: number }>({ delay, length, ...columns }: T) => ({
      ...{ ...cause, ...columns },
      ...{ enqueued: now, start: now + 1 + delay, end: now + 1 + delay + length },
    });
    if (dispatch) {
      const ids = {
        id: dispatches.length + 1,
        kernel: dispatch.agent,
        queue: dispatch.queue + dispatch.agent - 1,
      };
      dispatches.push({ ...submitted(dispatch), ...ids, operation: 'KERNEL_DISPATCH_COMPLETE' });
    }
    if (copy) {
      const operation = `MEMORY_COPY_${side(copy.sourceAgent)}_TO_${side(copy.agent)}`;
      copies.push({ ...submitted(copy), id: copies.length + 1, operation });
    }
    if (block) {
      const { sort, ...fresh } = block;
      const isScratch = sort === 'SCRATCH_MEMORY';
      const columns = held.get(sort) ?? (isScratch ? { ...fresh, address: 0, queue: fresh.agent } : fresh);
      const frees = held.delete(sort);
      if (!frees) held.set(sort, columns);
      const operation = `${sort}_${frees ? 'FREE' : isScratch ? 'ALLOC' : 'ALLOCATE'}`;
      memory.push({ ...cause, ...columns, ancestor, operation, start: now, end: now });
    }
  }
  const byEnd = (a: { end: number }, b: { end: number }): number => a.end - b.end;
  return { dispatches: dispatches.sort(byEnd), copies: copies.sort(byEnd), memory };
}
