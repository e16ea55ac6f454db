import { filtersOf } from './outcome/filters';
import type { Process, Trace } from './trace';

/** One trace with the processes of all. The facts of the launch come from the first. */
export function joinTraces(parts: readonly Trace[]): Trace {
  if (parts.length === 1) return parts[0];
  // Each file of a run repeats the problems of the whole run.
  const problems = new Map(parts.flatMap(({ problems }) => problems.map((it) => [it.message, it] as const)));
  return {
    ...parts[0],
    parts,
    processes: parts.flatMap(({ processes }) => processes),
    problems: [...problems.values()],
    overwritten: parts.find(({ overwritten }) => overwritten)?.overwritten,
    isPartial: parts.some(({ isPartial }) => isPartial),
    filters: [...new Set(parts.flatMap(filtersOf))],
    heldUpNs: parts.reduce((longest, { heldUpNs = 0 }) => Math.max(longest, heldUpNs), 0),
    isUnverified: parts.some(({ isUnverified }) => isUnverified),
    close() {
      for (const part of parts) part.close();
    },
  };
}

export function partsOf(trace: Trace): readonly Trace[] {
  return trace.parts ?? [trace];
}

/** The part that a process came from. */
export function partWith(trace: Trace, process: Process | undefined): Trace {
  return trace.parts?.find(({ processes }) => process && processes.includes(process)) ?? trace;
}
