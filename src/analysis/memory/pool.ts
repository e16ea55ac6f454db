// HIP's stream-ordered pools keep what is freed and hand it out again. HSA's records show only what a pool holds, so
// the calls' arguments must tell what the program holds.
import { argumentLayout, WORD, wordAt } from '../../model/arguments';
import type { Operation } from '../../model/operation';
import type { Process } from '../../model/trace';
import { Sorter } from '../../store/sorter';
import type { Subject } from '../subjects';
import type { Leak, MemoryHistory } from './memory';

const TAKES = /^hipMalloc(FromPool)?Async$/;
const RETURNS = /^hip(Free(Async)?|(Drv)?GraphAddMemFreeNode)$/;
/** Marks a free, in place of a size. */
const FREE = -1;

type Changes = Sorter<'time' | 'call' | 'address' | 'bytes' | 'operation' | 'stack'>;

export const takesFromPool = ({ name }: Pick<Operation, 'name'>): boolean => TAKES.test(name);
export const concernsPool = ({ name }: Pick<Operation, 'name'>): boolean =>
  TAKES.test(name) || RETURNS.test(name);

/** Undefined if the trace lacks the arguments or the allocations that would tell. */
export function poolLeaks(
  { process, index, hardware, sites }: Subject,
  { levels, unfreed }: MemoryHistory,
  tmpFolder: string,
): Leak[] | undefined {
  const changes: Changes = new Sorter(
    { by: ['time', 'call'], keep: ['address', 'bytes', 'operation', 'stack'] },
    tmpFolder,
  );
  try {
    const untold = addChanges(process, changes);
    if (untold) return untold.taken > untold.returned ? undefined : [];
    const levelOfCall = new Map(unfreed[index].map(({ call, level }) => [call, level]));
    const held = new Map<number, Leak>();
    // A call that its pool had room for has no allocation record, so its GPU is taken to be that of the call before.
    let level = levels.find((it) => it.hardware.agent.type === 'GPU' && hardware.includes(it.hardware));
    for (const { length, call, address, bytes, operation, stack } of changes.sorted()) {
      for (let row = 0; row < length; row++) {
        held.delete(address[row]);
        if (!(bytes[row] > 0)) continue;
        const grown = levelOfCall.get(call[row]);
        if (grown?.hardware.agent.type === 'GPU') level = grown;
        if (!level) return undefined;
        const allocation = {
          level,
          bytes: bytes[row],
          call: call[row],
          stack: stack[row],
          isLastOfCall: true,
        };
        held.set(address[row], {
          allocation,
          by: process.operations[operation[row]].name,
          site: sites?.at(stack[row]),
        });
      }
    }
    return [...held.values()];
  } finally {
    changes.close();
  }
}

/**
 * Adds the pool's allocations and frees to `changes`. If the arguments do not tell what was freed, it returns their
 * counts instead.
 */
function addChanges(process: Process, changes: Changes): { taken: number; returned: number } | undefined {
  const layouts = process.operations.map((it) => (concernsPool(it) ? layoutOf(it) : undefined));
  let [taken, returned, isUntold] = [0, 0, false];
  let [lacksAddresses, hasFrees] = [false, false];
  for (const batch of process.read('calls', ['HIP_API'])) {
    const { length, operation, start, end, correlation, result, argumentsAt, argumentsSize } = batch;
    for (let row = 0; row < length; row++) {
      const layout = layouts[operation[row] | 0];
      if (!layout || result[row] > 0) continue;
      if (layout.takes) taken++;
      else if (layout.isAsync) returned++;
      if (argumentsSize[row] !== layout.size) {
        isUntold = true;
        continue;
      }
      // Without a call's result, as in rocpd and under HIP's callback, what it stored is unknown too.
      const isNameless = layout.takes && result[row] !== 0;
      lacksAddresses ||= isNameless;
      hasFrees ||= !layout.takes;
      const added = changes.addRow();
      const { columns } = changes;
      columns.time[added] = layout.takes ? end[row] : start[row];
      columns.call[added] = correlation[row];
      columns.operation[added] = operation[row];
      columns.stack[added] = batch.stack[row];
      columns.address[added] = isNameless ? -taken : wordAt(batch.bytes, argumentsAt[row] + layout.addressAt);
      columns.bytes[added] = layout.takes ? wordAt(batch.bytes, argumentsAt[row] + layout.bytesAt) : FREE;
    }
  }
  return isUntold || (lacksAddresses && hasFrees) ? { taken, returned } : undefined;
}

interface Layout {
  readonly takes: boolean;
  readonly isAsync: boolean;
  readonly size: number;
  readonly addressAt: number;
  readonly bytesAt: number;
}

/** An allocation stores its address through its first parameter, and a free node has its address last. */
function layoutOf(operation: Operation): Layout {
  const { offsets, size } = argumentLayout(operation);
  const [takes, { name }] = [takesFromPool(operation), operation];
  const addressAt = takes ? offsets[0] + WORD : offsets[name.endsWith('Node') ? offsets.length - 1 : 0];
  return { takes, isAsync: name.endsWith('Async'), size, addressAt, bytesAt: offsets[1] };
}
