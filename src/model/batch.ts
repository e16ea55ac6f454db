/** Every table has these. */
const COMMON = [
  'start',
  'end',
  /** Index into `Process.names`: of the function, the marker's message, the kernel or the operation. */
  'name',
  /** Index into `Process.operations`. */
  'operation',
  /** For GPU work, the thread that submitted it. */
  'thread',
  /** GPU work has that of the innermost call or range that was open when it was submitted. */
  'correlation',
  'stream',
  /** Index into `Process.stacks`. GPU work has that of the call that caused it. */
  'stack',
] as const;

/** What the GPU's tables share. */
const WORK = [
  ...COMMON,
  /** Index into `Process.agents`. For a copy, the destination. */
  'agent',
  /** The correlation id of the outermost API call that caused it, else 0. */
  'call',
  /** The innermost range pushed on the thread, else 0; and its message, as an index into `Process.names`. */
  'range',
  'rangeName',
] as const;

/** What kernels and copies share. */
const QUEUED = [
  ...WORK,
  /** From 1, in the order of submission. */
  'id',
  /** When it was submitted. Work whose times are missing also starts and ends here; see `isUntimed`. */
  'enqueued',
  /** The executable graph that it is part of, from 1, else 0; and its place in the graph's launch, from 0. */
  'graph',
  'node',
] as const;

/**
 * Records travel in batches of columns, so that no object is made per record.
 *
 * Every cell is a double, and NaN means unknown. Times are nanoseconds after `Process.originNs`,
 * which keeps them exact though the clock itself passes 2^53.
 */
export const TABLES = {
  /** API calls, marks (start = end) and ranges. */
  calls: [
    ...COMMON,
    /** The innermost call or range that was open on the thread at entry, else 0. */
    'ancestor',
    /** The low 32 bits of the return value, signed. A wider value is whole among the arguments. */
    'result',
    /** Where the arguments lie in `Batch.bytes`; see `arguments.ts`. A size of 0 means not kept. */
    'argumentsAt',
    'argumentsSize',
  ],
  /**
   * `kernel` is a key of `Process.kernels`. Grids count work-items, and sizes are the dispatch's own. The last four
   * are for HIP's copy kernels: what one moved, between which agents' memory, and as `pinned` of a copy.
   */
  dispatches: [
    ...QUEUED,
    ...['queue', 'kernel', 'privateBytes', 'groupBytes'],
    ...['gridX', 'gridY', 'gridZ', 'workgroupX', 'workgroupY', 'workgroupZ'],
    ...['copyBytes', 'copySource', 'copyDestination', 'copyPinned'],
  ],
  /** `pinned` is 1 or 0 for the host side of a HIP copy. */
  copies: [...QUEUED, 'sourceAgent', 'size', 'sourceAddress', 'destinationAddress', 'pinned'],
  /**
   * Allocations and frees; `queue` and `flags` are for scratch. A free has the agent and size of its
   * allocation where they are known, though rocprofv3's formats show neither. A failure has address 0.
   */
  memory: [...WORK, 'ancestor', 'address', 'size', 'queue', 'flags'],
} as const;

export type Table = keyof typeof TABLES;
export type Column<T extends Table> = (typeof TABLES)[T][number];

/** Only rows below `length` count. A reader reuses its batch, so copy what must outlive a step. */
export type Batch<T extends Table> = AnyBatch & Readonly<Record<Column<T>, Float64Array>>;

/** What the batches of all tables have. */
export type AnyBatch = Readonly<Record<(typeof COMMON)[number], Float64Array>> & {
  length: number;
  bytes: Buffer;
  /** If it is set, no row of a later batch starts before this. */
  laterStart?: number;
};

/** Whether a kernel or copy has no known duration. No work that ran can end as it is submitted. */
export const isUntimed = (batch: Pick<Batch<'copies'>, 'end' | 'enqueued'>, row: number): boolean =>
  batch.end[row] === batch.enqueued[row];

export const BATCH_ROWS = 4096;

const NO_BYTES = Buffer.alloc(0);

/** All batches share these accessors. If each had its own, V8 would store it as a dictionary, which is slow to read. */
const BYTES: PropertyDescriptor & ThisType<{ source: Buffer | (() => Buffer) }> = {
  enumerable: true,
  get(): Buffer {
    return typeof this.source === 'function' ? this.source() : this.source;
  },
  set(bytes: Buffer): void {
    this.source = bytes;
  },
};

/** `source` gives the `bytes`, for a reader that fetches them only when they are asked for. */
export function createBatch<T extends Table>(
  table: T,
  rows: number = BATCH_ROWS,
  source?: () => Buffer,
): Batch<T> {
  const columns = TABLES[table].map((column) => [column, new Float64Array(rows)]);
  const rest = { length: 0, laterStart: undefined, source: source ?? NO_BYTES };
  return Object.defineProperty(Object.fromEntries([...columns, ...Object.entries(rest)]), 'bytes', BYTES);
}
