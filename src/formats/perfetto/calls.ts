import type { Arrows } from '../../analysis/timeline/arrows';
import type { Slices } from '../../analysis/timeline/timeline';
import { Phrase } from '../../base/bytes/phrase';
import { argumentsOf } from '../../model/arguments';
import { BATCH_ROWS, type Batch, createBatch } from '../../model/batch';
import { MPI_VALUES, MpiValues, type ValueColumn } from '../../model/mpi-values';
import { type Domain, isEvent, isFree } from '../../model/operation';
import { ColumnAnnotations, encodeAnnotations, Key, OPERATOR_KEYS, putAnnotation } from './annotations';
import { ARROW_BYTES, type ProcessTracks } from './process-tracks';
import { SliceTracks } from './slice-tracks';

/** `detail` is a call's stream, a free's address or the number of an event's annotations: every column makes the sort slower. */
const COLUMNS = ['name', 'operation', 'thread', 'ancestor', 'detail'] as const;
type Column = (typeof COLUMNS)[number] | ValueColumn;

enum Sort {
  Call,
  HipCall,
  /** It shows its arguments: an event or an operator. */
  Event,
  Free,
  MpiCall,
}

const MPI_KEYS = MPI_VALUES.map((name) => Key[name]);
const ZEROS = new Float64Array(BATCH_ROWS);

/** By `Sort`. */
function annotationsOf({ rows }: Slices<Column>): ColumnAnnotations[] {
  const common = { tid: rows.thread, corr_id: rows.correlation };
  const call = { ...common, ancestor_id: rows.ancestor };
  const free = { ...common, allocation_size: ZEROS, starting_address: rows.detail };
  return [call, { ...call, stream_ID: rows.detail }, call, free, call].map((it) => new ColumnAnnotations(it));
}

/** What goes on the threads' tracks: calls, markers, and frees of memory that no agent is known to own. */
export class CallSlices {
  readonly tracks: SliceTracks<Column>;
  /** By operation. */
  private readonly sorts: Uint8Array;
  /** The arguments of events and operators, as annotations. Few differ, so these wait in memory. */
  private readonly eventAnnotations: Phrase[] = [];
  /** By the bytes of an operator's arguments, their place among those. */
  private readonly operatorAnnotations = new Map<string, number>();
  private readonly mpiValues: MpiValues;

  constructor(
    private readonly parent: ProcessTracks,
    private readonly arrows: Arrows,
    /** Python frames straddle the ends of ranges, so they have tracks of their own. */
    private readonly part: 'calls' | 'frames' = 'calls',
  ) {
    this.mpiValues = new MpiValues(parent.process);
    const keep = [...COLUMNS, ...this.mpiValues.columns];
    const layout = { trackBy: 'thread', overlap: 'nested', keep } as const;
    this.tracks = new SliceTracks(parent, layout, (thread) =>
      part === 'frames'
        ? { name: `PYTHON ${parent.threadNumber(thread)} (${thread})` }
        : parent.describeThread(thread),
    );
    this.sorts = Uint8Array.from(parent.process.operations, (operation) => {
      if (isFree(operation)) return Sort.Free;
      if (isEvent(operation) || operation.domain === 'OPERATOR') return Sort.Event;
      if (operation.domain === 'MPI_API') return Sort.MpiCall;
      return operation.domain === 'HIP_API' ? Sort.HipCall : Sort.Call;
    });
  }

  write(): void {
    for (const slices of this.tracks.slices(this.read())) this.writeSlices(slices, annotationsOf(slices));
  }

  private *read() {
    if (this.part === 'frames') return yield* this.readCalls(0, ['PYTHON_FRAME']);
    const { counts } = this.parent.process;
    const domains = counts.has('PYTHON_FRAME')
      ? [...counts.keys()].filter((it) => it !== 'PYTHON_FRAME')
      : undefined;
    let firstFree = Number.POSITIVE_INFINITY;
    for (const { start, length } of this.readStrayFrees())
      firstFree = Math.min(firstFree, ...start.subarray(0, length));
    yield* this.readCalls(firstFree, domains);
    yield* this.readStrayFrees();
  }

  private *readCalls(firstFree: number, domains?: readonly Domain[]) {
    const { process } = this.parent;
    const hasEvents = process.operations.some(
      (it, id) => this.sorts[id] === Sort.Event && process.counts.has(it.domain),
    );
    for (const batch of process.read('calls', domains)) {
      // Spelled out, as spreading a batch is slow, and would inflate its arguments.
      const { length, start, end, correlation, name, operation, thread, ancestor, stream, stack } = batch;
      if (hasEvents) this.keepEvents(batch, stream);
      const laterStart = Math.min(batch.laterStart ?? 0, firstFree);
      yield {
        length,
        start,
        end,
        correlation,
        name,
        operation,
        thread,
        ancestor,
        stack,
        detail: stream,
        laterStart,
        ...this.mpiValues.read(batch),
      };
    }
  }

  private keepEvents(batch: Batch<'calls'>, detail: Float64Array): void {
    const { parent, sorts } = this;
    const { operations } = parent.process;
    for (let row = 0; row < batch.length; row++) {
      if (sorts[batch.operation[row] | 0] !== Sort.Event) continue;
      if (operations[batch.operation[row] | 0].domain === 'OPERATOR') {
        detail[row] = this.keepOperator(batch, row);
        continue;
      }
      const entries = (argumentsOf(parent.process, batch, row) ?? []).map(
        ({ parameter: { name }, value }) => {
          if (name === 'agent') return ['agent_id', parent.agentWords(Number(value)).id];
          return [name, typeof value === 'string' ? value : Number(value)];
        },
      );
      detail[row] =
        this.eventAnnotations.push(new Phrase(encodeAnnotations(Object.fromEntries(entries)))) - 1;
    }
  }

  private keepOperator(batch: Batch<'calls'>, row: number): number {
    const at = batch.argumentsAt[row];
    const key = batch.bytes.toString('latin1', at, at + batch.argumentsSize[row]);
    let place = this.operatorAnnotations.get(key);
    if (place === undefined) {
      const entries = (argumentsOf(this.parent.process, batch, row) ?? [])
        .slice(1)
        .map(({ value }, i) => [
          OPERATOR_KEYS[i],
          (typeof value === 'string' ? value : Number(value)) || undefined,
        ]);
      place = this.eventAnnotations.push(new Phrase(encodeAnnotations(Object.fromEntries(entries)))) - 1;
      this.operatorAnnotations.set(key, place);
    }
    return place;
  }

  private *readStrayFrees() {
    const { process } = this.parent;
    if (!process.counts.has('MEMORY_ALLOCATION')) return;
    const kept = ['start', 'end', 'correlation', 'name', 'operation', 'thread', 'address', 'stack'] as const;
    let strays = createBatch('memory', 0);
    for (const batch of process.read('memory', ['MEMORY_ALLOCATION'])) {
      if (strays.start.length < batch.length) strays = createBatch('memory', batch.length);
      strays.length = 0;
      for (let row = 0; row < batch.length; row++) {
        if (this.sorts[batch.operation[row] | 0] !== Sort.Free || batch.agent[row] < process.agents.length)
          continue;
        for (const column of kept) strays[column][strays.length] = batch[column][row];
        strays.length++;
      }
      yield { ...strays, detail: strays.address };
    }
  }

  private writeSlices(slices: Slices<Column>, annotations: readonly ColumnAnnotations[]): void {
    const { parent, arrows, tracks, sorts, mpiValues } = this;
    const { rows } = slices;
    const values = mpiValues.columns.map((column) => rows[column]);
    const { length, start, end, name, operation, correlation, detail } = rows;
    for (let row = 0; row < length; row++) {
      const sort = sorts[operation[row] | 0];
      const tails = sort === Sort.Free ? 0 : arrows.countFrom(correlation[row]) | 0;
      const event = sort === Sort.Event ? this.eventAnnotations[detail[row]] : undefined;
      const track = tracks.advanceTo(slices, row);
      const extraBytes = (event ? event.length : 0) + tails * ARROW_BYTES;
      let at = track.begin(start[row], name[row] | 0, extraBytes, tracks.stackAt(slices, row));
      const { view } = parent.out;
      at = parent.putCommon(view, at, operation[row] | 0, start, end, row);
      at = annotations[sort].put(view, at, row);
      if (event) at = event.put(view, at);
      if (sort === Sort.MpiCall) {
        const places = mpiValues.placesOf(operation[row] | 0);
        for (let index = 0; index < places.length; index++)
          at = putAnnotation(view, at, MPI_KEYS[places[index].which], values[index][row]);
      }
      for (let number = 0; number < tails; number++) at = parent.putTail(view, at, correlation[row], number);
      track.commitBegin(at);
    }
  }
}
