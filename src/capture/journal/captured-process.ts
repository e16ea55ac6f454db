import { type AnyBatch, BATCH_ROWS, type Batch, createBatch, type Table } from '../../model/batch';
import { DOMAINS, type Domain, type Operation, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Fate } from '../../model/outcome/endings';
import type { Process } from '../../model/trace';
import type { CaptureFile } from './capture-file';
import type { Clock } from './clock';
import { DECODERS, type Decode } from './decoding';
import type { Extents } from './extents';
import type { Machine } from './facts/agent-facts';
import { domainBits, type OperationTable } from './facts/operation-table';
import { mergeWork } from './merge-work';
import type { ProcessIndex } from './process-index';
import { RecordWalker } from './records';
import type { DecodingContext } from './rows';

/** A process whose records are decoded from the file each time that they are read. */
export function capturedProcess(
  { file, operations, clock }: { file: CaptureFile; operations: OperationTable; clock: Clock },
  index: ProcessIndex,
  places: Extents,
  machine: Machine,
  fate: Fate,
): Process {
  const { facts } = index;
  const { names } = facts;
  const { agents, agentOfNode } = facts.agents.finish(machine);
  const code = facts.code.finish(clock, agentOfNode);
  const usedNames = index.usedOperations().map((id) => [id, names.intern(operations.list[id].name)]);
  const { kernelNames } = index;
  for (const id of index.dispatchedKernels) {
    const kernel = !kernelNames.has(id) && code.kernels.get(id);
    if (kernel) kernelNames.set(id, names.intern(kernel.symbol));
  }

  /** Made for each read, since the names' table takes 10 KB and a job can have thousands of processes. */
  function newContext(): DecodingContext {
    const operationNames = new Uint32Array(operations.list.length);
    for (const [id, name] of usedNames) operationNames[id] = name;
    return { clock, names, stacks: facts.stacks, operations, operationNames, kernelNames, agentOfNode };
  }

  const counts = index.countsByDomain();

  function* read<T extends Table>(table: T, domains: readonly Domain[] = DOMAINS): Generator<Batch<T>> {
    const ofTable = domains.filter((domain) => TABLE_OF_DOMAIN[domain] === table);
    const wanted = domainBits(ofTable);
    if (!places.has(wanted)) return;
    // A job can have thousands of small processes.
    const rows = ofTable.reduce((sum, domain) => sum + (counts.get(domain) ?? 0), 0);
    const capacity = Math.min(rows, BATCH_ROWS);
    const bytes = Buffer.allocUnsafeSlow(places.bufferBytes);
    const extents = places.read(file, bytes, wanted);
    const context = newContext();
    if (table === 'dispatches' || table === 'copies') {
      return yield* mergeWork(context, table, extents, capacity) as Iterable<AnyBatch> as Iterable<Batch<T>>;
    }
    const decode = DECODERS[table as keyof typeof DECODERS] as Decode<T>;
    const batch = createBatch(table, capacity);
    batch.bytes = bytes;
    for (const { cells, from, thread } of extents) {
      const records = new RecordWalker(cells, from);
      do {
        decode(context, batch, records, wanted, thread);
        if (batch.length > 0) yield batch;
      } while (batch.length === BATCH_ROWS);
    }
  }

  function nameOf({ domain, name }: Operation, subject: number): string {
    if (domain === 'KERNEL_DISPATCH') return code.kernels.get(subject)?.symbol ?? name;
    return subject ? names.at(names.ofText(subject)) : name;
  }

  const timeOf = (stamp: Uint32Array | undefined): number => (stamp ? clock.timeAt(stamp, 0) : 0);
  const stamps = [facts.start, facts.exit?.stamp, ...index.lastStamps.values()];
  return {
    ...facts.identity,
    originNs: clock.originNs,
    startNs: timeOf(facts.start),
    endNs: stamps.reduce((latest, stamp) => Math.max(latest, timeOf(stamp)), 0),
    fate,
    operations: operations.list,
    agents,
    givenNames: facts.givenNames.finish(agents, agentOfNode),
    ...code,
    names,
    ...(!facts.stacks.isEmpty && { stacks: facts.stacks }),
    threads: [...index.threads].sort((a, b) => a - b),
    counts,
    newerFunctions: [...facts.newerFunctions].flatMap(([first, count]) =>
      first < operations.list.length ? [{ domain: operations.list[first].domain, count }] : [],
    ),
    unfinished: index.unfinished.list(clock, names, nameOf),
    read,
  };
}
