// Reads the database of rocmProfileData's tracer, in schemas 1 to 3. It goes by the tables and columns that are there.
import { memoized, serialOf } from '../../base/memoized';
import { OPERATOR } from '../../model/catalog/read-only';
import { isCopyKernel } from '../../model/code';
import {
  type Cells,
  directionIn,
  type NamedProcess,
  NamedRecords,
  type Span,
} from '../reading/named-records';
import type { Reader } from '../reading/reader';
import { numberIn, parseOrNothing, textIn } from '../rocprofv3/loose';
import { exactly, type StoredTables, withTables } from '../sqlite/tables';

/** Above an id's low 32 bits is its process's session. Bit 31 marks the rows that are not the runtime's calls. */
const ANNOTATION = 2 ** 31;
const sessionOf = (id: string): string => `${id} >> 32`;
const lowOf = (id: string): string => `${id} & 0xffffffff`;

const RUNTIME_CALL = /^_*(hip|cuda|cu)[A-Z_]\w*$/;
/** The tracer times its own work. */
const OVERHEAD = /Table::|_callback$/;
const KERNEL = /kernel|^task$/i;
const COPY = /copy|memcpy|fill|memset/i;
/** These launches count their grid in work-items, and the others in workgroups. */
const COUNTS_WORK_ITEMS = /^hip(Ext|Hcc)ModuleLaunchKernel$/;
/** By `hipMemcpyKind`. */
const DIRECTIONS = ['HOST_TO_HOST', 'HOST_TO_DEVICE', 'DEVICE_TO_HOST', 'DEVICE_TO_DEVICE'];

const UNREAD = {
  rocpd_monitor: 'samples of clocks and power',
  rocpd_counter: 'counter values',
  rocpd_stackframe: 'stack frames',
};

const LAUNCH =
  'stream kernelName_id gridX gridY gridZ workgroupX workgroupY workgroupZ groupSegmentSize privateSegmentSize';
/** The tracer writes the source into `dst`, and the destination into `src`. */
const TRANSFER = 'stream size width height kind dst src pinned';

export const rpdReader: Reader = {
  fingerprint: async ([path]) =>
    withTables(path, 'rpd', (tables) => {
      const [op] = tables.all('SELECT start FROM {rocpd_op} WHERE "end" >= start AND start > 0 LIMIT 1');
      return typeof op?.start === 'bigint' ? { atNs: op.start, isRecord: true } : undefined;
    }),

  read: async ([path], reading) =>
    withTables(path, 'rpd', (tables) => {
      const records = new NamedRecords(path, reading);
      new RpdRecords(tables, records).readAll();
      return records.finish();
    }),
};

class RpdRecords {
  private readonly string: (id: unknown) => string;
  /** By session, the process of its first call. */
  private readonly owners = new Map<unknown, NamedProcess>();
  /** Annotations are numbered after the calls, so that ids stay small. */
  private readonly lastCall: number;
  private readonly streamsOf = memoized((_process: NamedProcess) => new Map([['0x0', 0]]));
  private readonly sortOf = memoized((type: string) =>
    KERNEL.test(type) ? 'kernel' : COPY.test(type) ? 'copy' : 'other',
  );
  private readonly directionIn = memoized((name: string) => directionIn(name) ?? '');

  constructor(
    private readonly tables: StoredTables,
    private readonly records: NamedRecords,
  ) {
    for (const table of ['rocpd_api', 'rocpd_op', 'rocpd_string', 'rocpd_ustring'])
      tables.requireKey(table, 'id');
    this.string = tables.lookUp('SELECT string FROM {rocpd_string} WHERE id = ?', textIn);
    this.lastCall = tables.number(`SELECT max(${lowOf('id')}) FROM {rocpd_api} WHERE id & ${ANNOTATION} = 0`);
  }

  readAll(): void {
    const { tables, records } = this;
    this.readCalls();
    this.readOps();
    for (const [table, what] of Object.entries(UNREAD))
      if (tables.has(table)) records.passOver(what, tables.number(`SELECT count(*) FROM {${table}}`));
  }

  private readCalls(): void {
    const { tables, records, owners } = this;
    const hasDomains = tables.columnsOf('rocpd_api').has('domain_id');
    const texts = tables.has('rocpd_ustring') ? 'rocpd_ustring' : 'rocpd_string';
    const argumentsOf = tables.lookUp(`SELECT string FROM {${texts}} WHERE id = ?`, textIn);
    const columns = [
      ...[sessionOf('id'), lowOf('id'), 'pid', 'tid', exactly('start'), exactly('"end"')],
      ...[exactly('apiName_id'), exactly('args_id'), hasDomains ? exactly('domain_id') : 'NULL'],
    ];
    tables.scan(columns, '{rocpd_api}', {}, (session, id, pid, tid, start, end, nameId, argsId, domainId) => {
      const name = this.string(nameId);
      const isCall = RUNTIME_CALL.test(name);
      const domain = this.string(domainId);
      if (!isCall && (domain === 'rpd_tracer' || OVERHEAD.test(name)))
        return records.passOver("spans of the tracer's own work");
      const process = this.processOf(session, pid);
      if (!owners.has(session)) owners.set(session, process);
      const span = this.spanOf(start, end, tid, id, Number.NaN);
      if (isCall) return process.addCall(span, process.runtimeCall(name));
      if (domain === 'torch' || name.startsWith('aten::'))
        return addOperator(process, span, name, argumentsOf(argsId));
      const message = name === 'UserMarker' ? argumentsOf(argsId) : name;
      process.addMarker(span, message, start === end ? 'Mark' : 'ThreadRange');
    });
  }

  /** Schema 1 describes an op, and later ones the call that caused it. */
  private details(stem: string, alias: string, names: string): { join: string; columns: string[] } {
    const { tables } = this;
    const [table, key, id] = tables.has(`${stem}api`)
      ? [`${stem}api`, 'api_ptr_id', 'a.id']
      : [`${stem}op`, 'op_ptr_id', 'o.id'];
    tables.requireKey(table, key);
    const present = tables.columnsOf(table);
    return {
      join: tables.has(table) ? `LEFT JOIN {${table}} ${alias} ON ${alias}.${key} = ${id}` : '',
      columns: names.split(' ').map((name) => (present.has(name) ? `${alias}.${name}` : 'NULL')),
    };
  }

  private readOps(): void {
    const { tables, records } = this;
    const launch = this.details('rocpd_kernel', 'k', LAUNCH);
    const transfer = this.details('rocpd_copy', 'c', TRANSFER);
    const countsWorkItems = this.isOfRocprofilerSdk();
    const columns = [
      ...[sessionOf('coalesce(a.id, o.id)'), lowOf('a.id'), 'a.pid', 'a.tid', exactly('a.apiName_id')],
      ...[exactly('o.start'), exactly('o."end"'), 'o.gpuId', 'o.queueId'],
      ...[exactly('o.opType_id'), exactly('o.description_id'), 's.parts'],
      ...[...launch.columns, ...transfer.columns],
    ];
    // One call can become several copies, which share its bytes.
    const from = `{rocpd_op} o
      LEFT JOIN (SELECT op_id, min(api_id) AS api_id FROM {rocpd_api_ops} GROUP BY op_id) l ON l.op_id = o.id
      LEFT JOIN (SELECT api_id, count(*) AS parts FROM {rocpd_api_ops} GROUP BY api_id HAVING parts > 1) s ON s.api_id = l.api_id
      LEFT JOIN {rocpd_api} a ON a.id = l.api_id ${launch.join} ${transfer.join}`;
    tables.scan(
      columns,
      from,
      {},
      (session, id, pid, tid, callId, start, end, gpu, queue, typeId, descriptionId, parts, ...rest) => {
        const type = this.string(typeId);
        const description = this.string(descriptionId);
        const sort = type ? this.sortOf(type) : 'kernel';
        if (sort === 'other') return records.passOver(`'${type.slice(0, 40)}' ops`);
        const process = (pid === null && this.owners.get(session)) || this.processOf(session, pid);
        const [launchStream, kernelId] = rest;
        const [copyStream, size, width, height, kind, source, destination, pinned] = rest.slice(
          launch.columns.length,
        );
        const span = this.spanOf(start, end, tid, id, this.streamOf(process, launchStream ?? copyStream));
        const whole = numberIn(size) || numberIn(width) * numberIn(height);
        const bytes = Math.floor(whole / (numberIn(parts) || 1)) || Number.NaN;
        if (sort === 'kernel') {
          const name = description || this.string(kernelId) || type || 'unknown kernel';
          const cells = launchCells(
            rest,
            queue,
            countsWorkItems || COUNTS_WORK_ITEMS.test(this.string(callId)),
          );
          return process.addKernel(
            span,
            name,
            numberIn(gpu),
            isCopyKernel(name) ? { ...cells, copyBytes: bytes } : cells,
          );
        }
        const direction =
          this.directionIn(type) || this.directionIn(description) || DIRECTIONS[numberIn(kind)];
        process.addCopy(span, direction, numberIn(gpu), {
          size: bytes,
          sourceAddress: numberIn(source),
          destinationAddress: numberIn(destination),
          // A tracer that did not look also writes 0.
          pinned: pinned === 1 ? 1 : Number.NaN,
        });
      },
    );
  }

  /** That source counts every grid in work-items. Before the metadata named it, only it had ops of type `Memcpy`. */
  private isOfRocprofilerSdk(): boolean {
    const { tables } = this;
    const named = "SELECT count(*) FROM {rocpd_metadata} WHERE value LIKE '%source=RocprofDataSource'";
    const copies = `SELECT count(*) FROM {rocpd_string} WHERE string = 'Memcpy'
      AND EXISTS (SELECT 1 FROM {rocpd_string} WHERE string = 'KernelExecution')`;
    return (tables.has('rocpd_metadata') && tables.number(named) > 0) || tables.number(copies) > 0;
  }

  private processOf(session: unknown, pid: unknown): NamedProcess {
    const number = numberIn(pid) || 0;
    return this.records.process(number, session ? `${session} ${number}` : number);
  }

  private spanOf(start: unknown, end: unknown, tid: unknown, id: unknown, stream: number): Span {
    const low = numberIn(id) || 0;
    const correlation = low < ANNOTATION ? low : low - ANNOTATION + this.lastCall + 1;
    return { start, end, thread: numberIn(tid), correlation, stream };
  }

  /** Streams are numbered as they turn up. The null stream is 0. */
  private streamOf(process: NamedProcess, handle: unknown): number {
    if (typeof handle !== 'string' || !handle.startsWith('0x')) return Number.NaN;
    return serialOf(this.streamsOf(process), handle);
  }
}

/** `values` begin with the columns of `LAUNCH`. */
function launchCells(
  values: readonly unknown[],
  queue: unknown,
  countsWorkItems: boolean,
): Cells<'dispatches'> {
  const size = (column: number): number => numberIn(values[column]) || Number.NaN;
  const grid = (axis: number): number => size(2 + axis) * (countsWorkItems ? 1 : size(5 + axis));
  return {
    queue: numberIn(queue),
    gridX: grid(0),
    gridY: grid(1),
    gridZ: grid(2),
    workgroupX: size(5),
    workgroupY: size(6),
    workgroupZ: size(7),
    groupBytes: numberIn(values[8]),
    privateBytes: numberIn(values[9]),
  };
}

/** `details` is JSON, whose `sizes` are the shapes of the inputs. */
function addOperator(process: NamedProcess, span: Span, name: string, details: string): void {
  const { builder } = process;
  const shapes = JSON.stringify(details ? parseOrNothing(details)?.sizes : undefined) ?? '';
  process.addNamed(span, builder.typeOf(builder.operations.of(OPERATOR)), [name, shapes, '']);
}
