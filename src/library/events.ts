import type { Followed } from '../capture/journal/followed-process';
import type { Batch } from '../model/batch';
import { catalog } from '../model/catalog/catalog';
import type { ProcessView } from '../model/process-view';
import { Records } from './records';
import { MARKER_CALLS, usesStream } from './sources';
import type { CallRecord, MarkerRecord, TraceEvent } from './types';

type Spanning = CallRecord | MarkerRecord;

/** Turns the records of one running process into events, of every kind that they stand for. */
export class Events {
  private readonly records: Records;
  /** The correlation ids of what has entered and not exited. */
  private readonly open = new Set<number>();
  /** Those of ranges whose stop, on another thread, was read before their start. */
  private readonly stoppedEarly = new Set<number>();

  constructor(private readonly process: ProcessView) {
    this.records = new Records(process);
  }

  *of({ thread: threadId, happening }: Followed): Generator<TraceEvent> {
    const { records } = this;
    const { pid } = this.process;
    switch (happening.what) {
      case 'begun':
      case 'ended':
        return yield* this.ofCall(happening.what, happening.batch, threadId);
      case 'work':
        return yield { phase: 'none', ...records.ofRow(happening.table, happening.batch, 0) } as TraceEvent;
      case 'enqueued':
        return yield {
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
        };
      case 'stream':
        return yield {
          phase: 'none',
          type: 'stream',
          kind: 'HIP_STREAM',
          operation: happening.created ? 'HIP_STREAM_CREATE' : 'HIP_STREAM_DESTROY',
          pid,
          threadId,
          timeNs: records.time(happening.time),
          streamId: happening.id,
          handle: happening.handle,
        };
      case 'kernel':
        for (const symbol of records.symbols(happening.id)) yield { phase: 'none', ...symbol };
        return;
      default: {
        const change = records.codeObject(happening.id, happening.what);
        if (change) yield { phase: 'none', ...change };
      }
    }
  }

  private *ofCall(what: 'begun' | 'ended', batch: Batch<'calls'>, writer: number): Generator<TraceEvent> {
    const record = this.records.call(batch, 0);
    const id = record.correlationId;
    // The facts of a code object tell more than its row.
    if (record.kind === 'CODE_OBJECT') return;
    if (what === 'begun') {
      yield* markerCall(record, 'begin', writer);
      if (this.stoppedEarly.delete(id)) return;
      this.open.add(id);
      yield* onStream('enter', record, batch);
      return yield entryOf(record);
    }
    // What takes no time, such as a mark, has only one record.
    if (!this.open.delete(id)) {
      if (record.threadId === writer) yield* markerCall(record, 'begin', writer);
      else this.stoppedEarly.add(id);
      yield entryOf(record);
    }
    yield { phase: 'exit', ...record };
    yield* onStream('exit', record, batch);
    yield* markerCall(record, 'end', writer);
  }
}

function entryOf(record: Spanning): TraceEvent {
  const { endNs, outputs, result, ...entry } = record as CallRecord;
  return { phase: 'enter', ...entry };
}

/** MARKER_CORE_API has the calls that begin and end a range, where MARKER_CORE_RANGE_API has the range. */
function* markerCall(record: Spanning, side: 'begin' | 'end', threadId: number): Generator<TraceEvent> {
  const operation = MARKER_CALLS[record.operation]?.[side];
  if (!operation) return;
  const time = side === 'begin' ? record.startNs : record.endNs;
  const call = { ...record, kind: 'MARKER_CORE_API', operation, threadId, startNs: time, endNs: time };
  yield entryOf(call);
  yield { phase: 'exit', ...call };
}

let streamParameters: ReadonlyMap<string, string | undefined> | undefined;

/** HIP_STREAM_SET goes around each call that names a stream. */
function* onStream(phase: 'enter' | 'exit', record: Spanning, batch: Batch<'calls'>): Generator<TraceEvent> {
  streamParameters ??= new Map(
    catalog()
      .filter(usesStream)
      .map(({ name, parameters }) => [
        name,
        parameters.find(({ type }) => type.name === 'hipStream_t')?.name,
      ]),
  );
  const parameter = streamParameters.get(record.operation);
  if (!parameter || record.type !== 'call') return;
  yield {
    phase,
    type: 'stream',
    kind: 'HIP_STREAM',
    operation: 'HIP_STREAM_SET',
    pid: record.pid,
    threadId: record.threadId,
    timeNs: phase === 'enter' ? record.startNs : record.endNs,
    streamId: batch.stream[0],
    handle: (record.args[parameter] ?? 0n) as bigint,
  };
}
