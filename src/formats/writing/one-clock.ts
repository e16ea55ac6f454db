import { alignTrace, clocksByPart, onClock } from '../../analysis/clocks/align';
import { partsOf } from '../../model/joined';
import type { Trace } from '../../model/trace';
import { basisOf } from './clock-basis';

/** The same processes in the same order, on one clock, and what that rests on. Undefined if no run has several. */
export function onOneClock(trace: Trace, tmpFolder: string): { trace: Trace; basis: string } | undefined {
  const runs = alignTrace(trace, tmpFolder);
  if (runs.every(({ clocks }) => clocks.length < 2)) return undefined;
  const clockOf = clocksByPart(runs);
  const parts = partsOf(trace).map((part) => {
    const clock = clockOf.get(part);
    return clock ? onClock(part, clock) : part;
  });
  const processes = parts.flatMap((part) => part.processes);
  return { trace: { ...trace, parts, processes }, basis: basisOf(runs) };
}
