// What another thread needs to open a subject's capture itself, and have the same subject.

import { entryOf } from '../../base/memoized';
import { openCapture } from '../../capture/open';
import { sourceOf } from '../../capture/packed/read';
import { retimed } from '../../model/retiming';
import type { Trace } from '../../model/trace';
import { type KernelNaming, nameKernels } from '../../model/views/kernel-names';
import type { Hardware, Subject } from '../subjects';

export interface Directions extends Omit<Subject, 'process' | 'part' | 'hardware' | 'sites'> {
  /** As it was judged beside the other files. */
  readonly part: Omit<Trace, 'processes' | 'parts' | 'uncut' | 'close'>;
  readonly hardware: readonly Omit<Hardware, 'agent'>[];
}

export function directionsTo({ process: _, sites: __, part, hardware, ...rest }: Subject): Directions {
  const { processes, parts, uncut, close, ...judged } = part;
  return { ...rest, part: judged, hardware: hardware.map(({ agent, ...place }) => place) };
}

/** Throws if a subject has no capture to open, or if that has changed. The subjects have no sites. */
export function withReopened<T>(
  all: readonly Directions[],
  naming: KernelNaming,
  use: (subjects: Subject[]) => T,
): T {
  const traces = new Map<string, Trace>();
  const known = new Map<number, Hardware>();
  function reopen(directions: Directions): Subject {
    const { source, part, hardware } = directions;
    if (!source) throw new Error('Only a capture can be opened again.');
    const trace = entryOf(traces, source.path, openCapture);
    const process = trace.processes.find((it) => sourceOf(it)?.checksum === source.checksum);
    if (!process) throw new Error(`${source.path} has changed.`);
    return {
      ...directions,
      process: nameKernels(retimed(process, directions.retiming), naming),
      part: { ...trace, ...part },
      hardware: hardware.map((it, at) =>
        entryOf(known, it.index, () => ({ ...it, agent: process.agents[at] })),
      ),
    };
  }
  try {
    return use(all.map(reopen));
  } finally {
    for (const trace of traces.values()) trace.close();
  }
}
