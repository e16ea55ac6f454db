import { type Batch, createBatch, TABLES, type Table } from '../batch';
import { including } from '../names';
import { type Domain, isFree, type Operation } from '../operation';
import type { Process } from '../trace';
import { recounted } from './kept-rows';

const DOMAIN: Domain = 'MEMORY_ALLOCATION';

/** rocprofv3's table from before it traced frees. */
const EARLY_NAMES = ['NONE', 'ALLOCATE', 'MEMORY_POOL_ALLOCATE', 'VMEM_HANDLE_CREATE'].map(
  (name) => `${DOMAIN}_${name}`,
);
const earlyName = (name: string): string => name.replace(/VMEM_ALLOCATE$/, 'VMEM_HANDLE_CREATE');

/** `--allocations-only`: the same process without frees and failed or empty allocations, under the early names. */
export function allocationsOnly(process: Process): Process {
  const model = process.operations.find(({ domain }) => domain === DOMAIN);
  if (!model) return process;
  const early = EARLY_NAMES.map((name, index): Operation => ({ ...model, name, index }));
  const operations = [...process.operations.filter(({ domain }) => domain !== DOMAIN), ...early];
  const isAllocation = process.operations.map(({ domain }) => domain === DOMAIN);
  const frees = process.operations.map(isFree);
  const renumbered = process.operations.map((operation, id) =>
    operations.indexOf(isAllocation[id] ? early[EARLY_NAMES.indexOf(earlyName(operation.name))] : operation),
  );
  const [names, indexes] = including(process.names, new Set(EARLY_NAMES));
  const nameIndexes = EARLY_NAMES.map((name) => indexes.get(name) as number);

  /** Copies the rows that stay, so that the reader's own batch is left as it was. */
  function* memory(domains?: readonly Domain[]): Generator<Batch<'memory'>> {
    const kept = createBatch('memory');
    for (const batch of process.read('memory', domains)) {
      kept.length = 0;
      for (let row = 0; row < batch.length; row++) {
        const id = batch.operation[row];
        if (isAllocation[id] && (frees[id] || !batch.address[row] || !batch.size[row])) continue;
        for (const column of TABLES.memory) kept[column][kept.length] = batch[column][row];
        if (isAllocation[id]) kept.name[kept.length] = nameIndexes[operations[renumbered[id]].index];
        kept.length++;
      }
      if (kept.length > 0) yield kept;
    }
  }

  function* read<T extends Table>(table: T, domains?: readonly Domain[]): Generator<Batch<T>> {
    const batches = (table === 'memory' ? memory(domains) : process.read(table, domains)) as Iterable<
      Batch<T>
    >;
    for (const batch of batches) yield { ...batch, operation: batch.operation.map((id) => renumbered[id]) };
  }

  return {
    ...process,
    operations,
    names,
    ...recounted(process, DOMAIN, memory([DOMAIN])),
    read,
  };
}
