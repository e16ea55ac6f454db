import type { Happening } from '../capture/journal/followed-process';
import type { Batch } from '../model/batch';
import { catalog } from '../model/catalog/catalog';
import type { ProcessView } from '../model/process-view';
import { Records } from './records';
import { MARKER_CALLS, usesStream } from './sources';
import type { CallRecord, MarkerRecord, TraceEvent, TraceRecord } from './types';

type Spanning = CallRecord | MarkerRecord;

/** Turns the records of one running process into events, of every kind that they stand for. */
export class Events {
  private readonly records: Records;
  /** The correlation ids of what has entered and not exited. */
  private readonly open = new OpenIds();
  /** Those of ranges whose stop, on another thread, was read before their start. */
  private readonly stoppedEarly = new Set<number>();
  private readonly wantsMarkerCalls: boolean;
  private readonly wantsStreams: boolean;

  /** Events are appended to `events`. Of the kinds that are derived from calls, only `kinds` are made. */
  constructor(
    private readonly process: ProcessView,
    kinds: ReadonlySet<string>,
    private readonly events: TraceEvent[],
  ) {
    this.records = new Records(process);
    this.wantsMarkerCalls = kinds.has('MARKER_CORE_API');
    this.wantsStreams = kinds.has('HIP_STREAM');
  }

  add(happening: Happening, threadId: number): void {
    const { records, events } = this;
    const { pid } = this.process;
    switch (happening.what) {
      case 'begun':
      case 'ended':
        this.addCall(happening.what, happening.batch, threadId);
        break;
      case 'work':
        events.push(inPhase('none', records.ofRow(happening.table, happening.batch, 0)));
        break;
      case 'enqueued':
        events.push(
          records.withStack(
            {
              phase: 'none',
              type: 'enqueue',
              kind: 'KERNEL_DISPATCH',
              operation: 'KERNEL_DISPATCH_ENQUEUE',
              pid,
              threadId,
              correlationId: happening.correlation,
              timeNs: records.time(happening.time),
              dispatchId: happening.id,
              kernelId: happening.kernel,
              kernelName: records.kernelName(happening.kernel),
              streamId: happening.stream,
            },
            happening.stack,
          ),
        );
        break;
      case 'stream':
        events.push({
          phase: 'none',
          type: 'stream',
          kind: 'HIP_STREAM',
          operation: happening.created ? 'HIP_STREAM_CREATE' : 'HIP_STREAM_DESTROY',
          pid,
          threadId,
          timeNs: records.time(happening.time),
          streamId: happening.id,
          handle: happening.handle,
        });
        break;
      case 'kernel':
        for (const symbol of records.symbols(happening.id)) events.push(inPhase('none', symbol));
        break;
      default: {
        const change = records.codeObject(happening.id, happening.what);
        if (change) events.push(inPhase('none', change));
      }
    }
  }

  private addCall(what: 'begun' | 'ended', batch: Batch<'calls'>, writer: number): void {
    const { records } = this;
    const stack = batch.stack[0];
    const record = records.withStack(records.call(batch, 0), stack);
    const id = record.correlationId;
    // The facts of a code object tell more than its row.
    if (record.kind === 'CODE_OBJECT') return;
    if (what === 'begun') {
      this.addMarkerCall(record, 'begin', writer);
      if (this.stoppedEarly.size > 0 && this.stoppedEarly.delete(id)) return;
      this.open.add(id);
      this.addStream('enter', record, batch);
      this.events.push(records.withStack(entryOf(record), stack));
      return;
    }
    // What takes no time, such as a mark, has only one record.
    if (!this.open.delete(id)) {
      if (record.threadId === writer) this.addMarkerCall(record, 'begin', writer);
      else this.stoppedEarly.add(id);
      this.events.push(records.withStack(entryOf(record), stack));
    }
    this.events.push(inPhase('exit', record));
    this.addStream('exit', record, batch);
    this.addMarkerCall(record, 'end', writer);
  }

  /** MARKER_CORE_API has the calls that begin and end a range, where MARKER_CORE_RANGE_API has the range. */
  private addMarkerCall(record: Spanning, side: 'begin' | 'end', threadId: number): void {
    const operation = this.wantsMarkerCalls && MARKER_CALLS[record.operation]?.[side];
    if (!operation) return;
    const time = side === 'begin' ? record.startNs : record.endNs;
    const call = { ...record, kind: 'MARKER_CORE_API', operation, threadId, startNs: time, endNs: time };
    this.events.push(entryOf(call), inPhase('exit', call));
  }

  /** HIP_STREAM_SET goes around each call that names a stream. */
  private addStream(phase: 'enter' | 'exit', record: Spanning, batch: Batch<'calls'>): void {
    const parameter = this.wantsStreams && streamParameterOf(record.operation);
    if (!parameter || record.type !== 'call') return;
    this.events.push({
      phase,
      type: 'stream',
      kind: 'HIP_STREAM',
      operation: 'HIP_STREAM_SET',
      pid: record.pid,
      threadId: record.threadId,
      timeNs: phase === 'enter' ? record.startNs : record.endNs,
      streamId: batch.stream[0],
      handle: (record.args[parameter] ?? 0n) as bigint,
    });
  }
}

/** A set whose newest member stays out of the hash table, since most calls exit before the next enters. */
class OpenIds {
  private newest = Number.NaN;
  private readonly older = new Set<number>();

  add(id: number): void {
    if (!Number.isNaN(this.newest)) this.older.add(this.newest);
    this.newest = id;
  }

  delete(id: number): boolean {
    if (id !== this.newest) return this.older.delete(id);
    this.newest = Number.NaN;
    return true;
  }
}

/** The record itself becomes the event, which spares a copy. */
function inPhase(phase: 'exit' | 'none', record: TraceRecord & { phase?: string }): TraceEvent {
  record.phase = phase;
  return record as TraceEvent;
}

function entryOf(record: Spanning): TraceEvent {
  const { kind, operation, pid, threadId, correlationId, startNs, ancestorId } = record;
  const phase = 'enter';
  return record.type === 'call'
    ? {
        phase,
        type: 'call',
        kind,
        operation,
        pid,
        threadId,
        correlationId,
        startNs,
        ancestorId,
        args: record.args,
      }
    : {
        phase,
        type: 'marker',
        kind,
        operation,
        pid,
        threadId,
        correlationId,
        startNs,
        ancestorId,
        message: record.message,
      };
}

let streamParameters: ReadonlyMap<string, string | undefined> | undefined;

function streamParameterOf(operation: string): string | undefined {
  streamParameters ??= new Map(
    catalog()
      .filter(usesStream)
      .map(({ name, parameters }) => [
        name,
        parameters.find(({ type }) => type.name === 'hipStream_t')?.name,
      ]),
  );
  return streamParameters.get(operation);
}
