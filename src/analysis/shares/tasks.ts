// The work that any thread can do on a share.

import { ProcessSites, Sites } from '../lines/sites';
import type { Subject } from '../subjects';
import { type Flat, flatten } from './flatten';
import { measureShare, type ShareMeasures, type Terms } from './measure-share';

/** Each takes subjects, and terms that are plain data. It returns plain data. */
export const TASKS = {
  /** With sites of its own, the result is the same whatever the thread has measured before. */
  measure(share: readonly Subject[], terms: Terms): Flat<ShareMeasures> {
    const sites = new Sites();
    const subjects = share.map((subject, index) => {
      const { stacks } = subject.process;
      return { ...subject, index, sites: stacks && new ProcessSites(stacks, sites) };
    });
    return flatten(measureShare(subjects, terms), subjects);
  },
};

export type TaskName = keyof typeof TASKS;
export type TermsOf<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[1];
export type ResultOf<Name extends TaskName> = ReturnType<(typeof TASKS)[Name]>;

export function runTask<Name extends TaskName>(
  name: Name,
  share: readonly Subject[],
  terms: TermsOf<Name>,
): ResultOf<Name> {
  return TASKS[name](share, terms as never) as ResultOf<Name>;
}
