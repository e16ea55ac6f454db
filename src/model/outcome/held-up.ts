import { entryOf } from '../../base/memoized';
import { timeText } from '../../base/text/units';
import type { Trace } from '../trace';

/** A shorter wait, or a smaller share of the run, is within the noise of any timing. */
const LEAST_NS = 100e6;
const LEAST_SHARE = 0.01;

/** Cached, since writers ask once for each process. */
const longestRuns = new WeakMap<Trace['processes'], number>();

const longestRunNs = (processes: Trace['processes']): number =>
  processes.reduce((longest, { startNs, endNs }) => Math.max(longest, endNs - startNs), 0);

/** For how long the program waited for the collector, if that is enough to matter. */
export function notableHoldUp({ heldUpNs = 0, processes }: Trace): number | undefined {
  const runNs = entryOf(longestRuns, processes, longestRunNs);
  return heldUpNs >= Math.max(LEAST_NS, LEAST_SHARE * runNs) ? heldUpNs : undefined;
}

export function holdUpText(ns: number): string {
  return `the program waited ${timeText(ns)} for the collector, which its times include. Give --tmp-dir a faster disk, leave a core free, or trace less.`;
}
