import { createHash } from 'node:crypto';
import type { Process } from '../../model/trace';
import { BY_START, sortBatches } from '../../store/sorter';
import { alone, type MergeWriter, type WriteContext, type Writer } from '../output-options';
import { Arrows } from './arrows';
import { CALL_COLUMNS, CallSlices, readCalls } from './calls';
import { EventAnnotations } from './events';
import { MEMORY_COLUMNS, MemorySlices } from './memory';
import { Timeline } from './timeline';
import { writeUnfinished } from './unfinished';
import { WORK_COLUMNS, WorkSlices } from './work';

const IDS_PER_PROCESS = 1 << 13;
/** Above any that Linux gives out. */
const FIRST_SPARE_PID = 2 ** 22 + 1;

/** Writes `results.pftrace`. */
export const mergePerfetto: MergeWriter = (all, files, context, basis) => {
  const members = all.filter(({ process }) => process.counts.size > 0 || process.unfinished.length > 0);
  if (members.length === 0) return;
  files.write('results.pftrace', (out) => {
    // Perfetto tells processes apart by their pid alone.
    const pids = new Set([0]);
    let firstId = firstIdOf(members[0].process);
    for (const [index, { process, label }] of members.entries()) {
      const pid = pids.has(process.pid) ? FIRST_SPARE_PID + index : process.pid;
      pids.add(pid);
      const timeline = new Timeline(process, out, context.options.agentIndex, { firstId, pid, label, basis });
      writeProcess(timeline, context);
      // An arrow's id has its number added to 16 times the first id, so the next process keeps well clear.
      firstId = Math.max(timeline.nextId, firstId + IDS_PER_PROCESS);
    }
  });
};

export const writePerfetto: Writer = alone(mergePerfetto);

/** Unlikely to be another's, so that files can be joined with `cat`. */
function firstIdOf({ hostname, pid, originNs, startNs }: Process): number {
  return (
    1 +
    (createHash('sha256').update(`${hostname} ${pid} ${originNs} ${startNs}`).digest().readUInt32LE() >>> 5)
  );
}

function writeProcess(timeline: Timeline, { options, tmpFolder }: WriteContext): void {
  const { process } = timeline;
  const arrows = new Arrows(timeline.firstId, tmpFolder);
  const work = new WorkSlices(timeline, arrows, options.groupByQueue);
  const sortedWork = sortBatches(work.read(), { by: BY_START, keep: WORK_COLUMNS }, tmpFolder);
  try {
    // A sort reads everything before it yields, so this counts every call's arrows. Their tails are
    // written before their heads, since of two events at one time Perfetto takes the earlier packet first.
    let next = sortedWork.next();
    const events = new EventAnnotations(timeline);
    const calls = new CallSlices(timeline, arrows, events);
    for (const rows of sortBatches(
      readCalls(process, events),
      { by: BY_START, keep: CALL_COLUMNS },
      tmpFolder,
    ))
      calls.write(rows);
    for (; !next.done; next = sortedWork.next()) work.write(next.value);
    work.finish();
  } finally {
    sortedWork.return(undefined);
    arrows.close();
  }
  const memory = new MemorySlices(timeline);
  for (const rows of sortBatches(process.read('memory'), { by: BY_START, keep: MEMORY_COLUMNS }, tmpFolder))
    memory.write(rows);
  memory.finish();
  timeline.finish();
  writeUnfinished(timeline);
}
