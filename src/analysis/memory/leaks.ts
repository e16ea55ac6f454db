// What a program allocated and never freed.
import { startedHip } from '../../model/trace';
import type { ProcessCalls } from '../calls/calls';
import type { Subject } from '../subjects';
import type { Leak, MemoryHistory } from './memory';
import { poolLeaks } from './pool';

/** Undefined if the trace cannot tell. HIP keeps memory of its own to the end, so only its calls tell which is the program's. */
export function leaksOf(
  subject: Subject,
  calls: ProcessCalls,
  memory: MemoryHistory,
  tmpFolder: string,
): Leak[] | undefined {
  const { process, part, index } = subject;
  const unfreed = memory.unfreed[index];
  const mayHaveFreed =
    part.isPartial || part.problems.some(({ kind }) => !['unfinished', 'ranks', 'absent'].includes(kind));
  if (mayHaveFreed) return undefined;
  if (process.counts.has('HIP_API')) {
    const pooled = calls.usesPool ? poolLeaks(subject, memory, tmpFolder) : [];
    return pooled && [...calls.leaks, ...pooled];
  }
  const wouldShowHip = part.settings.sources.some(
    (source) => source === 'hip-runtime' || source === 'kernel',
  );
  if (unfreed.length > 0 && (startedHip(process) || !wouldShowHip)) return undefined;
  return unfreed.map((allocation) => ({ allocation, by: 'HSA', site: subject.sites?.at(allocation.stack) }));
}
