import { memoized } from '../../base/memoized';
import type { Operation } from '../../model/operation';
import { isFramework, showsArguments } from '../../model/operation';
import { viewOf } from '../rocprofv3/arguments';
import { ArgumentRows } from './arguments';
import { type ProcessTables, timeSql } from './events';

const MARKER_KIND = 'MARKER_CORE_RANGE_API';

/** What the calls of one function share. */
interface Callee {
  readonly isMarker: boolean;
  /** Absent where each record has a name of its own. */
  readonly nameId?: number;
  readonly argumentRows?: ArgumentRows;
}

/** A marker that takes no time is a sample. All else is a region, as a sample would lose the function's name. */
export function writeCalls(tables: ProcessTables): void {
  const { database, process, owner, references, events } = tables;
  const time = timeSql(process);
  const regions = database.inserter('region', {
    id: '?',
    ...owner,
    tid: '?',
    start: time,
    end: time,
    name_id: '?',
    event_id: '?',
  });
  const samples = database.inserter('sample', { id: '?', track_id: '?', timestamp: time, event_id: '?' });
  const trackOf = memoized((tid: number) =>
    database.add('track', { ...owner, tid: references.thread(tid), name_id: references.string(MARKER_KIND) }),
  );
  const callees: (Callee | undefined)[] = process.operations.map(() => undefined);

  for (const batch of process.read('calls')) {
    const { length, operation, name, thread, correlation, ancestor, start, end, argumentsAt, argumentsSize } =
      batch;
    const { stack } = batch;
    // A capture inflates a batch's arguments only when they are asked for.
    let source: DataView | undefined;
    for (let row = 0; row < length; row++) {
      const id = operation[row] | 0;
      callees[id] ??= callee(tables, process.operations[id]);
      const { isMarker, nameId, argumentRows } = callees[id];
      const extdata = isMarker ? `{"message":${JSON.stringify(process.names.at(name[row]))}}` : undefined;
      const event = events.add(id, correlation[row], ancestor[row], stack[row], 0, extdata);
      if (isMarker && start[row] === end[row]) {
        const { values } = samples;
        let at = samples.reserve();
        values[at++] = correlation[row];
        values[at++] = trackOf(thread[row]);
        values[at++] = start[row];
        values[at] = event;
      } else {
        const { values } = regions;
        let at = regions.reserve();
        // Events have no correlation id.
        values[at++] = correlation[row] || -event;
        values[at++] = references.thread(thread[row] || 0);
        values[at++] = start[row];
        values[at++] = end[row];
        values[at++] = nameId ?? references.string(process.names.at(name[row]));
        values[at] = event;
      }
      if (argumentRows?.size !== argumentsSize[row]) continue;
      source ??= viewOf(batch.bytes);
      argumentRows.add(event, source, argumentsAt[row] | 0);
    }
  }
}

function callee(tables: ProcessTables, operation: Operation): Callee {
  const hasArguments =
    tables.database.needs.table('arg') && showsArguments(operation) && operation.parameters.length > 0;
  return {
    isMarker: operation.kind === MARKER_KIND,
    nameId: isFramework(operation) ? undefined : tables.references.string(operation.name),
    argumentRows: hasArguments ? new ArgumentRows(tables, operation) : undefined,
  };
}
