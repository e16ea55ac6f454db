// Reads the exchanges of one process from MPI's calls. A thread's calls come in the order of time.
import { Memo } from '../../base/memo';
import { memoized } from '../../base/memoized';
import { type ArgumentPlace, integerAt } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import type { ExchangeTables } from './exchange-tables';
import { type MpiCall, mpiCallOf, Role } from './mpi-calls';

/** The tables of exchanges. `referenceTo` packs a table and a row into one number. */
const TABLES = ['collectives', 'sends', 'receives'] as const;
enum Table {
  Collectives,
  Sends,
  Receives,
}
const referenceTo = (table: Table, row: number): number => row * TABLES.length + table;

class Thread {
  /** Its latest row of `inMpi`, and whether a further poll continues that. */
  span = -1;
  isPolling = false;
  /** The exchanges whose completion came before the call that saw it. */
  readonly completed: number[] = [];
}

export function readMpi(process: Process, tables: ExchangeTables): void {
  if (!process.counts.has('MPI_API')) return;
  const calls = new Memo((id) => mpiCallOf(process.operations[id]));
  const reader = new MpiReader(tables);
  for (const batch of process.read('calls', ['MPI_API']))
    for (let row = 0; row < batch.length; row++) reader.read(calls.get(batch.operation[row]), batch, row);
}

class MpiReader {
  private readonly threadOf = memoized((_id: number) => new Thread());
  private readonly communicators = new Map<number, number>();
  /** The exchanges that have begun, by request. */
  private readonly pending = new Map<number, number>();
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;

  constructor(private readonly tables: ExchangeTables) {}

  read(call: MpiCall, batch: Batch<'calls'>, row: number): void {
    const { role } = call;
    const thread = this.threadOf(batch.thread[row]);
    // A receive's wait begins with the probes before it.
    const polledSince = thread.isPolling ? this.tables.inMpi.columns.start[thread.span] : batch.start[row];
    if (call.isCall) this.addSpan(role, thread, batch, row);
    if (role === Role.Other || role === Role.Wait || role === Role.Poll) return;
    if (batch.argumentsSize[row] !== call.argumentsSize || batch.result[row]) return;
    this.bytes = batch.bytes;
    this.at = batch.argumentsAt[row];
    if (role === Role.Completion) this.complete(call, thread, batch.end[row]);
    else if (role === Role.Collective) this.addCollective(call, batch, row);
    else if (role === Role.Receive) {
      const at = this.addMessage(Table.Receives, call, batch, row, call.peer, call.tag, call.bytes);
      if (call.request.bytes === 0) this.tables.receives.columns.waitStart[at] = polledSince;
    } else {
      this.addMessage(Table.Sends, call, batch, row, call.peer, call.tag, call.bytes);
      if (role === Role.SendReceive)
        this.addMessage(Table.Receives, call, batch, row, call.source, call.receive_tag, call.received_bytes);
    }
  }

  private value(place: ArgumentPlace): number {
    return integerAt(this.bytes, this.at, place);
  }

  private addSpan(role: Role, thread: Thread, batch: Batch<'calls'>, row: number): void {
    const { inMpi } = this.tables;
    // A run of `MPI_Test` that completes nothing only drives MPI's progress. The time between its calls is the
    // program's own work.
    if (thread.isPolling && role !== Role.Poll && role !== Role.Receive)
      inMpi.columns.end[thread.span] = inMpi.columns.start[thread.span] + inMpi.columns.calledNs[thread.span];
    if (!(role === Role.Poll && thread.isPolling)) {
      thread.span = inMpi.addRow();
      inMpi.columns.start[thread.span] = batch.start[row];
      inMpi.columns.thread[thread.span] = batch.thread[row];
    }
    inMpi.columns.end[thread.span] = batch.end[row];
    inMpi.columns.calledNs[thread.span] += batch.end[row] - batch.start[row];
    thread.isPolling = role === Role.Poll;
    if (thread.completed.length > 0) this.endWait(thread);
  }

  private endWait(thread: Thread): void {
    const start = this.tables.inMpi.columns.start[thread.span];
    for (const reference of thread.completed) {
      const { waitStart, arrival } = this.tables[TABLES[reference % TABLES.length]].columns;
      const row = Math.floor(reference / TABLES.length);
      waitStart[row] = Math.max(start, arrival[row]);
    }
    thread.completed.length = 0;
    thread.isPolling = false;
  }

  private complete(call: MpiCall, thread: Thread, ns: number): void {
    const request = this.value(call.request);
    const reference = this.pending.get(request);
    if (reference !== undefined) {
      this.pending.delete(request);
      const table: Table = reference % TABLES.length;
      const row = Math.floor(reference / TABLES.length);
      const { departure, waitStart } = this.tables[TABLES[table]].columns;
      departure[row] = ns;
      waitStart[row] = ns;
      if (table === Table.Receives) this.setMessage(table, row, call.peer, call.tag, call.bytes);
      thread.completed.push(reference);
    }
    if (this.tables.inMpi.columns.end[thread.span] >= ns) this.endWait(thread);
  }

  private addExchange(table: Table, call: MpiCall, batch: Batch<'calls'>, row: number): number {
    const rows = this.tables[TABLES[table]];
    const at = rows.addRow();
    const { columns } = rows;
    const blocks = call.request.bytes === 0;
    columns.communicator[at] = this.communicatorOf(call);
    columns.thread[at] = batch.thread[row];
    columns.arrival[at] = batch.start[row];
    columns.waitStart[at] = blocks ? batch.start[row] : Number.NaN;
    columns.departure[at] = blocks ? batch.end[row] : Number.NaN;
    if (!blocks) this.pending.set(this.value(call.request), referenceTo(table, at));
    return at;
  }

  private addCollective(call: MpiCall, batch: Batch<'calls'>, row: number): void {
    const at = this.addExchange(Table.Collectives, call, batch, row);
    const { columns } = this.tables.collectives;
    columns.sequence[at] = this.value(call.sequence);
    // A library may return at once if there is nothing to exchange.
    const isEmpty = this.value(call.bytes) === 0;
    columns.holdsAll[at] = call.holdsAll && !isEmpty ? 1 : 0;
    columns.enqueued[at] = batch.start[row];
  }

  private addMessage(
    table: Table.Sends | Table.Receives,
    call: MpiCall,
    batch: Batch<'calls'>,
    row: number,
    peer: ArgumentPlace,
    tag: ArgumentPlace,
    bytes: ArgumentPlace,
  ): number {
    const at = this.addExchange(table, call, batch, row);
    this.setMessage(table, at, peer, tag, bytes);
    return at;
  }

  private setMessage(
    table: Table,
    row: number,
    peer: ArgumentPlace,
    tag: ArgumentPlace,
    bytes: ArgumentPlace,
  ): void {
    const { columns } = table === Table.Sends ? this.tables.sends : this.tables.receives;
    const rank = this.value(peer);
    columns.peer[row] = rank >= 0 ? rank : Number.NaN;
    columns.tag[row] = this.value(tag);
    columns.bytes[row] = this.value(bytes);
  }

  private communicatorOf(call: MpiCall): number {
    const number = this.value(call.comm);
    let index = this.communicators.get(number);
    if (index === undefined) {
      const size = this.value(call.comm_size);
      index = this.tables.addCommunicator({ key: `MPI ${number}`, library: 'MPI', size, isGuessed: false });
      this.communicators.set(number, index);
    }
    return index;
  }
}
