import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { BY_START, sortBatches } from '../../store/sorter';
import type { Writer } from '../output-options';
import { type PrintedArguments, printedArguments, viewOf } from '../rocprofv3/arguments';
import { ArrowEnds, writeArrows } from './arrows';
import { Places } from './places';
import { FIRST_GPU_PID, pidOf, Timeline } from './timeline';

/** Writes the timeline of legacy rocprof. */
export const writeChrome: Writer = (process, files, { tmpFolder }) => {
  files.write('.chrome.json', (out) => {
    const timeline = new Timeline(out, process);
    const hasWork = process.counts.has('KERNEL_DISPATCH') || process.counts.has('MEMORY_COPY');
    function* writeSlices(): Generator<ArrowEnds> {
      for (const ends of writeCalls(timeline, process)) if (hasWork) yield ends;
      yield* writeCopies(timeline, process, tmpFolder);
      yield* writeKernels(timeline, process, tmpFolder);
    }
    writeMarkers(timeline, process, tmpFolder);
    writeArrows(timeline, writeSlices(), tmpFolder);
    timeline.finish();
  });
};

function writeMarkers(timeline: Timeline, process: Process, tmpFolder: string): void {
  const places = new Places(timeline, 'nested', 'Thread');
  const batches = sortBatches(
    process.read('calls', ['MARKER_API']),
    { by: BY_START, keep: ['name', 'thread'] },
    tmpFolder,
  );
  for (const { length, start, end, name, thread } of batches) {
    for (let row = 0; row < length; row++) {
      const place = places.find(pidOf('MARKER_API'), thread[row], start[row], end[row]);
      timeline.slice(place, name[row], start[row], end[row], thread[row]);
    }
  }
}

/** A thread's calls nest by nature, so they need no sorting. */
function* writeCalls(timeline: Timeline, process: Process): Generator<ArrowEnds> {
  const printers: PrintedArguments[] = [];
  function argumentsMember(batch: Batch<'calls'>, source: DataView, row: number): string {
    const operation = batch.operation[row];
    printers[operation] ??= printedArguments(process.operations[operation]);
    const { list, size } = printers[operation];
    if (size === 0 || batch.argumentsSize[row] !== size) return '';
    const pairs = list.map((it) => `${it.name}=${it.text(source, batch.argumentsAt[row], process.names)}`);
    return `,"args":${JSON.stringify(pairs.join(', '))}`;
  }

  const pids = process.operations.map(({ domain }) => pidOf(domain));
  const domains = [...process.counts.keys()].filter((domain) => domain !== 'MARKER_API');
  for (const batch of process.read('calls', domains)) {
    const { length, start, end, name, thread, operation, correlation } = batch;
    const source = viewOf(batch.bytes);
    const ends = new ArrowEnds(length);
    for (let row = 0; row < length; row++) {
      const place = { pid: pids[operation[row]], tid: thread[row] };
      timeline.slice(
        place,
        name[row],
        start[row],
        end[row],
        thread[row],
        argumentsMember(batch, source, row),
      );
      ends.add('call', correlation[row], place, start[row]);
    }
    yield ends;
  }
}

function* writeCopies(timeline: Timeline, process: Process, tmpFolder: string): Generator<ArrowEnds> {
  const places = new Places(timeline, 'none', 'Copies');
  const batches = sortBatches(
    process.read('copies'),
    { by: BY_START, keep: ['name', 'thread', 'call', 'size'] },
    tmpFolder,
  );
  for (const { length, start, end, name, thread, call, size } of batches) {
    const ends = new ArrowEnds(length);
    for (let row = 0; row < length; row++) {
      const place = places.find(pidOf('MEMORY_COPY'), 0, start[row], end[row]);
      timeline.slice(place, name[row], start[row], end[row], thread[row], member('bytes', size[row]));
      ends.add('work', call[row], place, start[row]);
    }
    yield ends;
  }
}

function* writeKernels(timeline: Timeline, process: Process, tmpFolder: string): Generator<ArrowEnds> {
  const places = new Places(timeline, 'none', 'Queue');
  const columns = ['name', 'thread', 'call', 'agent', 'queue'] as const;
  const batches = sortBatches(process.read('dispatches'), { by: BY_START, keep: columns }, tmpFolder);
  for (const { length, start, end, name, thread, call, agent, queue } of batches) {
    const ends = new ArrowEnds(length);
    for (let row = 0; row < length; row++) {
      const gpu = process.agents[agent[row]]?.typeIndex ?? 0;
      const place = places.find(FIRST_GPU_PID + gpu, queue[row] || 0, start[row], end[row]);
      timeline.slice(place, name[row], start[row], end[row], thread[row], member('queue-id', queue[row]));
      ends.add('work', call[row], place, start[row]);
    }
    yield ends;
  }
}

function member(key: string, value: number): string {
  return Number.isNaN(value) ? '' : `,"${key}":"${value}"`;
}
