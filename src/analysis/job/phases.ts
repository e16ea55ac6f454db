// The phases of all ranks and runs together. Those of different processes are one if the same ranges mark them.

import { entryOf } from '../../base/memoized';
import { mapParts, PARTS, type Parts, wholeOf } from '../gpu/parts';
import type { MeasuredPhase } from '../gpu/process-parts';
import type { ProcessMeasures } from '../process-measures';

/** A step within this share of the median is typical. */
const NEAR = 0.05;

export interface Member {
  readonly process: ProcessMeasures;
  readonly phase: MeasuredPhase;
}

export interface Step extends Member {
  /** Into the phase's lists, so from 0. */
  readonly index: number;
  readonly ns: number;
}

export const partsOfStep = ({ phase, index }: Step): Parts => mapParts((part) => phase.parts[part][index]);

/** One phase across all processes. Its figures cover every member's steps after warm-up. */
export class JobPhase {
  /** The most steps that any member has, including warm-up. */
  readonly count: number;
  /** The steps' durations, from the shortest. */
  readonly times: Float64Array;
  readonly totalNs: number;

  constructor(readonly members: readonly Member[]) {
    this.count = members.reduce((most, { phase }) => Math.max(most, phase.starts.length), 0);
    this.times = new Float64Array(
      members.reduce((sum, { phase }) => sum + phase.starts.length - phase.warmUp, 0),
    );
    let at = 0;
    for (const { phase } of members)
      for (let i = phase.warmUp; i < phase.starts.length; i++)
        this.times[at++] = phase.ends[i] - phase.starts[i];
    this.totalNs = this.times.sort().reduce((sum, ns) => sum + ns, 0);
  }

  get range(): string | null {
    return this.members[0].phase.range;
  }

  /** The median step. Of two in the middle it is the shorter, so that it is a real step that can be shown. */
  get median(): Step {
    return this.firstOf(this.times[(this.times.length - 1) >> 1]);
  }

  get slowest(): Step {
    return this.firstOf(this.times[this.times.length - 1]);
  }

  /** Divides the median step's time as the steps near it divide theirs. That step alone could be of an unusual rank. */
  typicalParts(): Parts {
    const medianNs = this.median.ns;
    const sums = mapParts((part) => {
      let sum = 0;
      for (const { phase } of this.members) {
        for (let i = phase.warmUp; i < phase.starts.length; i++) {
          const ns = phase.ends[i] - phase.starts[i];
          if (Math.abs(ns - medianNs) <= NEAR * medianNs) sum += phase.parts[part][i];
        }
      }
      return sum;
    });
    return scaledTo(sums, medianNs);
  }

  private firstOf(ns: number): Step {
    const indexIn = ({ starts, ends, warmUp }: MeasuredPhase): number =>
      ends.findIndex((end, i) => i >= warmUp && end - starts[i] === ns);
    const member = this.members.find(({ phase }) => indexIn(phase) >= 0) as Member;
    return { ...member, index: indexIn(member.phase), ns };
  }
}

/** Scales `parts` to `wholeNs`, in whole nanoseconds that add up to it. */
export function scaledTo(parts: Parts, wholeNs: number): Parts {
  const scale = wholeNs / wholeOf(parts) || 0;
  const upTo = (count: number): number =>
    Math.round(scale * PARTS.slice(0, count).reduce((sum, part) => sum + parts[part], 0));
  return mapParts((_, index) => upTo(index + 1) - upTo(index));
}

/** The job's phases. The first is the longest of those that are some process's main phase. */
export function jobPhasesOf(processes: readonly ProcessMeasures[]): JobPhase[] {
  // A data loader's workers may have steps of their own, and no GPU.
  const hasGpus = processes.some(({ gpus }) => gpus.length > 0);
  const members = new Map<string, Member[]>();
  for (const process of processes.filter(({ gpus }) => gpus.length > 0 || !hasGpus)) {
    for (const phase of process.phases) {
      // One name may mark several phases, as when a server calls both prefill and decoding a step.
      const place = process.phases.filter(({ range }) => range === phase.range).indexOf(phase);
      const key = JSON.stringify([phase.range, place]);
      entryOf(members, key, () => []).push({ process, phase });
    }
  }
  const isMain = ({ members }: JobPhase): number =>
    Number(members.some(({ process, phase }) => process.phases[0] === phase));
  return Array.from(members.values(), (it) => new JobPhase(it)).sort(
    (a, b) => isMain(b) - isMain(a) || b.totalNs - a.totalNs,
  );
}
