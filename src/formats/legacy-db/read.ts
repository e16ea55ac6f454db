// Reads legacy rocprof's `results.db`, as its tblextr.py writes it.
import {
  addLegacyCall,
  addLegacyCopy,
  addLegacyKernel,
  addLegacyMarker,
  BARRIER,
  COPY_OP,
  DISPATCH_CALL,
  type LegacyRow,
  LISTED_TWICE,
  typeOfCall,
} from '../reading/legacy-rows';
import { type NamedProcess, NamedRecords, type Span } from '../reading/named-records';
import type { Reader } from '../reading/reader';
import { numberIn, textIn } from '../rocprofv3/loose';
import { exactly, type StoredTables, withTables } from '../sqlite/tables';

const FORMAT = 'rocprof';
/** The dispatches that rocprof timed itself. `A` is the older name. */
const DISPATCHES = ['KERN', 'A'];
const TABLES = ['HIP', 'HSA', 'rocTX', 'COPY', ...DISPATCHES, 'OPS'];
/** The columns of any table. Those of a dispatch that are not among them are counters. */
const COLUMNS =
  `Index Name KernelName args Data BeginNs EndNs DispatchNs CompleteNs DurationNs pid tid gpu-id dev-id
  queue-id queue-index stream-id grd wgr lds scr vgpr arch_vgpr accum_vgpr sgpr wave_size fbar sig obj __lane`.split(
    /\s+/,
  );

export const legacyDatabaseReader: Reader = {
  fingerprint: async ([path]) =>
    withTables(path, FORMAT, (tables) => {
      const timed = TABLES.filter((table) => tables.columnsOf(table).has('BeginNs'));
      const [row] = timed.flatMap((table) => tables.all(`SELECT BeginNs FROM {${table}} LIMIT 1`));
      return typeof row?.BeginNs === 'bigint' ? { atNs: row.BeginNs, isRecord: true } : undefined;
    }),

  read: async ([path], reading) =>
    withTables(path, FORMAT, (tables) => {
      const records = new NamedRecords(path, reading);
      new LegacyRecords(tables, records).readAll();
      return records.finish();
    }),
};

class LegacyRecords {
  /** Before `__section`, a row's `pid` was its place in the timeline. */
  private readonly hasPids: boolean;
  /** Each table numbers its rows from 0 or 1, so the ids of one follow those of the one before. */
  private readonly firstId: Readonly<Record<string, number>>;

  constructor(
    private readonly tables: StoredTables,
    private readonly records: NamedRecords,
  ) {
    const traced = ['HIP', 'HSA', 'rocTX'].filter((table) => tables.has(table));
    this.hasPids = traced.every((table) => tables.columnsOf(table).has('__section'));
    const bound = (table: string, which: string): number =>
      tables.has(table) ? tables.number(`SELECT ${which}("Index") FROM {${table}}`) : 0;
    const hip = Number(bound('HIP', 'min') === 0);
    const hsa = hip + bound('HIP', 'max') + 1;
    this.firstId = { HIP: hip, HSA: hsa, rocTX: hsa + bound('HSA', 'max') + 1 };
  }

  readAll(): void {
    const { records } = this;
    for (const api of ['HIP', 'HSA'] as const)
      this.scan(api, (row, name) => {
        if (name === DISPATCH_CALL) return;
        const process = this.processOf(row);
        const type = typeOfCall(process, `${api}_API`, name);
        if (type) addLegacyCall(process, this.spanOf(row, api), type, row);
        else records.passOver(`calls of unknown ${api} functions`);
      });
    this.scan('rocTX', (row, name) =>
      addLegacyMarker(this.processOf(row), this.spanOf(row, 'rocTX'), name, row.__lane === 0),
    );
    this.scan('COPY', (row, name) => this.addCopy(row, name));
    this.readKernels();
    records.passOver('KFD calls', this.count('KFD'));
  }

  private readKernels(): void {
    const { tables, records } = this;
    const table = DISPATCHES.find((it) => tables.has(it)) ?? DISPATCHES[0];
    const columns = tables.columnsOf(table);
    const dispatches = this.count(table);
    const timed = columns.has('BeginNs') ? dispatches : 0;
    const isKernel = (name: string): boolean => !BARRIER.test(name) && !COPY_OP.test(name);
    let ops = 0;
    if (timed > 0)
      this.scan('OPS', (_, name) => {
        ops += Number(isKernel(name));
      });
    this.scan('OPS', (row, name) => {
      if (COPY_OP.test(name)) this.addCopy(row, name);
      else if (!isKernel(name)) records.passOver('barrier packets');
      else if (ops < timed) records.passOver(LISTED_TWICE);
      else addLegacyKernel(this.processOf(row), this.spanOf(row, 'HIP'), name, numberIn(row['dev-id']), row);
    });
    if (ops >= timed)
      records.passOver(
        timed ? LISTED_TWICE : 'dispatches without times, which need --timestamp on',
        dispatches,
      );
    else
      this.scan(table, (row, name) =>
        addLegacyKernel(this.processOf(row), this.spanOf(row), name, numberIn(row['gpu-id']), row),
      );
    records.passOver('counters', [...columns].filter((name) => !COLUMNS.includes(name)).length);
  }

  private addCopy(row: LegacyRow, name: string): void {
    const span = this.spanOf(row, name.startsWith('async-copy') ? 'HSA' : 'HIP');
    addLegacyCopy(this.processOf(row), span, name, numberIn(row['dev-id']), row);
  }

  private count(table: string): number {
    return this.tables.has(table) ? this.tables.number(`SELECT count(*) FROM {${table}}`) : 0;
  }

  private scan(table: string, visit: (row: LegacyRow, name: string) => void): void {
    const present = this.tables.columnsOf(table);
    const names = COLUMNS.filter((name) => present.has(name));
    if (names.length === 0) return;
    const row: Record<string, unknown> = {};
    const columns = names.map((name) => exactly(`"${name}"`));
    this.tables.scan(columns, `{${table}}`, {}, (...values) => {
      for (let i = 0; i < names.length; i++) row[names[i]] = values[i];
      visit(row, textIn(row.KernelName ?? row.Name));
    });
  }

  private processOf(row: LegacyRow): NamedProcess {
    return this.records.process((this.hasPids && numberIn(row.pid)) || 0);
  }

  /** `table` is the one whose row `Index` numbers. */
  private spanOf(row: LegacyRow, table = ''): Span {
    return {
      start: row.BeginNs,
      end: row.EndNs,
      thread: numberIn(row.tid) || Number.NaN,
      correlation: numberIn(row.Index) + this.firstId[table] || 0,
      stream: numberIn(row['stream-id']),
    };
  }
}
