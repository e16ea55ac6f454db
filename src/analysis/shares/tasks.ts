// The work that any thread can do on a share.

import type { PackedRun } from '../../store/packed-runs';
import type { Outline } from '../gpu/gpu-sweep';
import { ProcessSites, Sites } from '../lines/sites';
import type { Subject } from '../subjects';
import { type Flat, flatten, restore } from './flatten';
import { type GpusOfShare, measureShare, readWork, type ShareMeasures, type Terms } from './measure-share';

/**
 * Numbers a share's subjects and gives them fresh sites, so that a result does not depend on the thread's earlier
 * tasks.
 */
function numbered(share: readonly Subject[], sites: Sites, first = 0): Subject[] {
  return share.map((subject, place) => {
    const { stacks } = subject.process;
    return { ...subject, index: first + place, sites: stacks && new ProcessSites(stacks, sites) };
  });
}

/** Each task takes subjects, the common terms, and its own input. The last two and the result are plain data. */
export const TASKS = {
  measure(
    share: readonly Subject[],
    terms: Terms,
    input: Flat<GpusOfShare> | undefined,
  ): Flat<ShareMeasures> {
    const sites = new Sites();
    const subjects = numbered(share, sites);
    const known = input && restore(input, subjects, sites);
    return flatten(measureShare(subjects, terms, known), subjects, known?.gpus);
  },

  /** `first` is the place of the first subject among those of its host. */
  sortWork(
    share: readonly Subject[],
    terms: Terms,
    first: number,
  ): { outlines: Flat<Outline[]>; run: PackedRun } {
    const subjects = numbered(share, new Sites(), first);
    const { courses, gpuWork } = readWork(subjects, terms);
    const outlines = courses.map(({ subject, steady, work: { firstNs, lastNs, gpus } }) => ({
      subject,
      steady,
      work: { firstNs, lastNs, gpus },
    }));
    return { outlines: flatten(outlines, subjects), run: gpuWork.sorter.packed() };
  },
};

export type TaskName = keyof typeof TASKS;
export type TermsOf<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[1];
export type InputOf<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[2];
export type ResultOf<Name extends TaskName> = ReturnType<(typeof TASKS)[Name]>;

export function runTask<Name extends TaskName>(
  name: Name,
  share: readonly Subject[],
  terms: TermsOf<Name>,
  input: InputOf<Name>,
): ResultOf<Name> {
  return TASKS[name](share, terms as never, input as never) as ResultOf<Name>;
}
