// One process's CSV, JSON, Perfetto, OTF2 and rocpd files, each read by its independent reader into one shape.
import { existsSync } from 'node:fs';
import { readCsv } from '../csv.js';
import { namedRecords, operationName, type Parsed, readResults } from '../readers/json.js';
import { readOtf2 } from '../readers/otf2.js';
import { readPerfetto } from '../readers/perfetto.js';
import { readRocpd, type SqlRow } from '../readers/rocpd.js';

export const FIVE_FORMATS = ['csv', 'json', 'pftrace', 'otf2', 'rocpd'] as const;

/** A record as a format shows it. What the format does not hold is absent. */
export interface Span {
  /** The name of its array in JSON. */
  readonly category: string;
  readonly name: string;
  readonly start: bigint;
  readonly end: bigint;
  readonly thread?: bigint;
  readonly id?: bigint;
  readonly ancestor?: bigint;
  /** What a timeline draws around it. */
  readonly parent?: Span;
  readonly isMark?: boolean;
}

export const CALL_CATEGORIES = [
  'hsa_api',
  'hip_api',
  'marker_api',
  'rccl_api',
  'rocdecode_api',
  'rocjpeg_api',
  'ompt',
  'runtime_initialization',
  'code_object',
  'mpi_api',
];
const CATEGORIES = [
  ...CALL_CATEGORIES,
  'kernel_dispatch',
  'memory_copy',
  'memory_allocation',
  'scratch_memory',
];

export interface Views extends Record<(typeof FIVE_FORMATS)[number], Span[]> {
  readonly flows: readonly { readonly from: Span; readonly to: Span }[];
}

export async function readFiveFormats(prefix: string): Promise<Views> {
  const [otf2, { pftrace, flows }] = await Promise.all([
    fromOtf2(`${prefix}_results.otf2`),
    fromPerfetto(`${prefix}_results.pftrace`),
  ]);
  const [json, rocpd] = [fromJson(`${prefix}_results.json`), fromRocpd(`${prefix}_results.db`)];
  return { csv: fromCsv(prefix), json, pftrace, otf2, rocpd, flows };
}

function fromCsv(prefix: string): Span[] {
  const integer = (cell?: string) => (cell === undefined ? undefined : BigInt(cell));
  return CATEGORIES.flatMap((category) => {
    const path = `${prefix}_${category.replace('_dispatch', '')}_trace.csv`;
    return (existsSync(path) ? readCsv(path) : []).map((row) => ({
      category,
      name: row.Function ?? row.Kernel_Name ?? row.Direction ?? row.Operation,
      start: row.Start_Timestamp,
      end: row.End_Timestamp,
      thread: integer(row.Thread_Id),
      id: integer(row.Correlation_Id),
    }));
  });
}

function fromJson(path: string): Span[] {
  const results = readResults(path);
  return CATEGORIES.filter((category) => category in results.buffer_records).flatMap((category) =>
    namedRecords(results, category).map((record: Parsed) => ({
      category,
      name: record.name,
      start: record.start_timestamp,
      end: record.end_timestamp,
      thread: record.thread_id,
      id: record.correlation_id.internal,
      ancestor: CALL_CATEGORIES.includes(category) ? record.correlation_id.ancestor : undefined,
      isMark: operationName(results, record) === 'roctxMarkA',
    })),
  );
}

async function fromPerfetto(path: string): Promise<Pick<Views, 'pftrace' | 'flows'>> {
  const { slices, flows, complaints } = await readPerfetto(path);
  if (complaints.length > 0) throw new Error(`${path}: the trace processor reports ${complaints[0].name}`);
  const spanOf = ({ category, name, start, end, args, parent }: (typeof slices)[number]): Span => ({
    ...{ category, name, start, end, parent: parent && spanOf(parent) },
    thread: args.tid as bigint,
    id: args.corr_id as bigint,
    ancestor: CALL_CATEGORIES.includes(category) ? (args.ancestor_id as bigint) : undefined,
  });
  return {
    pftrace: slices.map(spanOf),
    flows: flows.map(({ from, to }) => ({ from: spanOf(from), to: spanOf(to) })),
  };
}

async function fromOtf2(path: string): Promise<Span[]> {
  const open: Span[] = [];
  return (await readOtf2(path)).spans.map(({ location, depth, ...span }) => {
    open[depth] = { ...span, thread: BigInt(/\d+/.exec(location)?.[0] ?? 0), parent: open[depth - 1] };
    return open[depth];
  });
}

/** rocpd spells an operation on memory as a level and a type. */
const MEMORY_OPERATIONS: Record<string, string> = {
  'REAL ALLOC': 'MEMORY_ALLOCATION_ALLOCATE',
  'REAL FREE': 'MEMORY_ALLOCATION_FREE',
  'VIRTUAL ALLOC': 'MEMORY_ALLOCATION_VMEM_ALLOCATE',
  'VIRTUAL FREE': 'MEMORY_ALLOCATION_VMEM_FREE',
  'SCRATCH ALLOC': 'SCRATCH_MEMORY_ALLOC',
  'SCRATCH FREE': 'SCRATCH_MEMORY_FREE',
};

const categoryOfKind = (kind: string): string => kind.replace(/_(.*_)?API.*/, '_API').toLowerCase();

function fromRocpd(path: string): Span[] {
  const { calls, kernels, copies, allocations } = readRocpd(path);
  const spanOf = (row: SqlRow, category: string, name: unknown): Span =>
    ({ category, name, start: row.start, end: row.end, thread: row.tid, id: row.stack_id }) as Span;
  return [
    ...calls.map((row) => ({
      ...spanOf(row, categoryOfKind(String(row.category)), row.message ?? row.name),
      ancestor: row.parent_stack_id as bigint,
    })),
    ...kernels.map((row) => spanOf(row, 'kernel_dispatch', row.corr_id ? row.region : row.name)),
    ...copies.map((row) => spanOf(row, 'memory_copy', row.name)),
    ...allocations.map((row) =>
      spanOf(row, String(row.category).toLowerCase(), MEMORY_OPERATIONS[`${row.level} ${row.type}`]),
    ),
  ];
}
