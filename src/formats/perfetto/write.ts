import { createHash } from 'node:crypto';
import { Arrows } from '../../analysis/timeline/arrows';
import { type Process, recordCount } from '../../model/trace';
import { alone, type MergeWriter, type WriteContext, type Writer } from '../output-options';
import { CallSlices } from './calls';
import { MemorySlices } from './memory';
import { ProcessTracks } from './process-tracks';
import { writeUnfinished } from './unfinished';
import { WorkSlices } from './work';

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
      const parent = new ProcessTracks(
        process,
        out,
        context.options.agentIndex,
        { firstId, pid, label, basis },
        context.tmpFolder,
      );
      writeProcess(parent, context);
      // An arrow's id has its number added to 16 times the first id, so the next process keeps well clear.
      firstId = Math.max(parent.nextId, firstId + IDS_PER_PROCESS);
    }
  });
};

export const writePerfetto: Writer = alone(mergePerfetto);

/** The first id of a process's tracks. It is unlikely to be another's, so that files can be joined with `cat`. */
function firstIdOf({ hostname, pid, originNs, startNs }: Process): number {
  return (
    1 +
    (createHash('sha256').update(`${hostname} ${pid} ${originNs} ${startNs}`).digest().readUInt32LE() >>> 5)
  );
}

function writeProcess(parent: ProcessTracks, { options, tmpFolder }: WriteContext): void {
  const arrows = new Arrows(tmpFolder, recordCount(parent.process));
  const calls = new CallSlices(parent, arrows);
  const work = new WorkSlices(parent, arrows, options.groupByQueue);
  const frames = parent.process.counts.has('PYTHON_FRAME') ? [new CallSlices(parent, arrows, 'frames')] : [];
  const parts = [calls, ...frames, work, new MemorySlices(parent)];
  try {
    // Tails are written before heads, since of two events at one time Perfetto takes the earlier packet first.
    work.read();
    for (const part of parts) part.write();
    for (const { tracks } of parts) tracks.finish();
  } finally {
    for (const { tracks } of parts) tracks.close();
    arrows.close();
  }
  writeUnfinished(parent);
}
