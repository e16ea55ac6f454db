// What another thread needs to open a subject's capture itself, and have the same subject.

import { entryOf } from '../../base/memoized';
import { openCapture } from '../../capture/open';
import { type ProcessSource, sourceOf } from '../../capture/packed/read';
import { retimed } from '../../model/job/retiming';
import type { Process, Trace } from '../../model/trace';
import { type KernelNaming, nameKernels } from '../../model/views/kernel-names';
import type { Hardware, Subject } from '../subjects';

export interface Directions extends Omit<Subject, 'process' | 'part' | 'hardware' | 'sites'> {
  /** The trace's facts as the main thread has them, including the problems that only other files reveal. */
  readonly part: Omit<Trace, 'processes' | 'parts' | 'uncut' | 'close'>;
  readonly hardware: readonly Omit<Hardware, 'agent'>[];
}

export function directionsTo({ process: _, sites: __, part, hardware, ...rest }: Subject): Directions {
  const { processes, parts, uncut, close, ...judged } = part;
  return { ...rest, part: judged, hardware: hardware.map(({ agent, ...place }) => place) };
}

/** The captures of the last share, by path. One capture may have the processes of many shares. */
const traces = new Map<string, Trace>();

/** Throws if a process has no capture to open, or if that has changed. */
export function reopenedProcesses(
  sources: readonly (ProcessSource | undefined)[],
): { trace: Trace; process: Process }[] {
  for (const [path, trace] of traces) {
    if (sources.some((source) => source?.path === path)) continue;
    traces.delete(path);
    trace.close();
  }
  return sources.map((source) => {
    if (!source) throw new Error('Only a capture can be opened again.');
    const trace = entryOf(traces, source.path, openCapture);
    const process = trace.processes.find((it) => sourceOf(it)?.checksum === source.checksum);
    if (!process) throw new Error(`${source.path} has changed.`);
    return { trace, process };
  });
}

/** Opens the subjects in this thread. They have no `sites` yet. */
export function reopened(all: readonly Directions[], naming: KernelNaming): Subject[] {
  const known = new Map<number, Hardware>();
  return reopenedProcesses(all.map(({ source }) => source)).map(({ trace, process }, place) => {
    const directions = all[place];
    const { part, hardware } = directions;
    return {
      ...directions,
      process: nameKernels(retimed(process, directions.retiming), naming),
      part: { ...trace, ...part },
      hardware: hardware.map((it, at) =>
        entryOf(known, it.index, () => ({ ...it, agent: process.agents[at] })),
      ),
    };
  });
}
