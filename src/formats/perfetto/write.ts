import { inStartOrder } from '../../order/start-order';
import type { Writer } from '../options';
import { Arrows } from './arrows';
import { CALL_COLUMNS, CallSlices, readCalls } from './calls';
import { EventAnnotations } from './events';
import { MEMORY_COLUMNS, MemorySlices } from './memory';
import { Timeline } from './timeline';
import { writeUnfinished } from './unfinished';
import { WORK_COLUMNS, WorkSlices } from './work';

/** For each of three sorts, whose memory may all be held at once. */
const RUN_BYTES = 6 << 20;

/** Writes `results.pftrace`. */
export const writePerfetto: Writer = (process, files, { options, tmpFolder }) => {
  if (process.counts.size === 0 && process.unfinished.length === 0) return;
  files.write('results.pftrace', (out) => {
    const timeline = new Timeline(process, out, options.agentIndex);
    const arrows = new Arrows(timeline.firstId, tmpFolder);
    const work = new WorkSlices(timeline, arrows, options.groupByQueue);
    const sortedWork = inStartOrder(work.read(), WORK_COLUMNS, tmpFolder, RUN_BYTES);
    try {
      // A sort reads everything before it yields, so this counts every call's arrows. Their tails are
      // written before their heads, since of two events at one time Perfetto takes the earlier packet first.
      let next = sortedWork.next();
      const events = new EventAnnotations(timeline);
      const calls = new CallSlices(timeline, arrows, events);
      for (const rows of inStartOrder(readCalls(process, events), CALL_COLUMNS, tmpFolder, RUN_BYTES))
        calls.write(rows);
      for (; !next.done; next = sortedWork.next()) work.write(next.value);
      work.finish();
    } finally {
      sortedWork.return(undefined);
      arrows.close();
    }
    const memory = new MemorySlices(timeline);
    for (const rows of inStartOrder(process.read('memory'), MEMORY_COLUMNS, tmpFolder, RUN_BYTES))
      memory.write(rows);
    memory.finish();
    timeline.finish();
    writeUnfinished(timeline);
  });
};
