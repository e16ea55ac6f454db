// The stretches of a run that the page's timeline shows, and the processes that it shows in them.

import { wholeOf } from '../gpu/parts';
import type { JobPhase, Step } from '../job/phases';
import type { Measures, ProcessMeasures } from '../measure';
import { type Span, shifted } from '../steps/steady';
import { numberOf } from '../steps/steps';
import { excerptsOf, type ProcessExcerpt } from './lanes';

const MOST_PROCESSES = 8;
const MOST_SLICES = 56_000;
/** A host that is ahead by more than this many steps has its launches drawn apart, as the step would be a sliver. */
const MOST_STEPS_AHEAD = 3;

export interface ShownStep {
  readonly role: 'Only' | 'Median' | 'Slowest';
  /** The step's number, from 1. */
  readonly number: number;
  readonly span: Span;
  /** How long before the step the host began to launch it. */
  readonly aheadNs: number;
}

/** In the time of the analysis. */
interface Stretch extends Span {
  /** The process whose step or steady state it is. */
  readonly of: ProcessMeasures;
  /** Absent for the steady state of a run without steps. */
  readonly step?: ShownStep;
  readonly isLaunchesOnly?: boolean;
}

export interface Excerpt extends Stretch {
  readonly processes: readonly ProcessExcerpt[];
}

/** Excerpts of the main phase's median and slowest steps, or without steps of the busiest process's steady state. */
export function excerptsIn({ processes, phases: [main] }: Measures, tmpFolder: string): Excerpt[] {
  const stretches = main ? stepsToShow(main) : [steadyStateOf(processes)];
  const runs = new Set(stretches.map(({ of }) => of.subject.run));
  return [...runs].flatMap((run) => {
    const ofRun = stretches.filter(({ of }) => of.subject.run === run);
    const shown = processesToShow(
      processes.filter(({ subject }) => subject.run === run),
      new Set(ofRun.map(({ of }) => of)),
    );
    const mostSlices = MOST_SLICES / shown.length / stretches.length;
    const byProcess = shown.map(({ subject }) => excerptsOf(subject, ofRun, mostSlices, tmpFolder));
    return ofRun.map((stretch, at) => ({ ...stretch, processes: byProcess.map((it) => it[at]) }));
  });
}

function steadyStateOf(processes: readonly ProcessMeasures[]): Stretch {
  const busyNs = ({ steady: { parts } }: ProcessMeasures): number => wholeOf(parts) - parts.idle;
  const busiest = processes.reduce((a, b) => (busyNs(b) > busyNs(a) ? b : a));
  return { ...shifted(busiest.steady, busiest.subject.shiftNs), of: busiest };
}

function stepsToShow({ count, median, slowest }: JobPhase): Stretch[] {
  return [
    ...stretchesOf(median, count === 1 && slowest.ns === median.ns ? 'Only' : 'Median'),
    ...(slowest.ns > median.ns ? stretchesOf(slowest, 'Slowest') : []),
  ];
}

function stretchesOf({ process: of, phase, index }: Step, role: ShownStep['role']): Stretch[] {
  const { shiftNs } = of.subject;
  const span = shifted({ fromNs: phase.starts[index], toNs: phase.ends[index] }, shiftNs);
  const launches = shifted({ fromNs: phase.launchStarts[index], toNs: phase.launchEnds[index] }, shiftNs);
  const aheadNs = Math.max(0, span.fromNs - launches.fromNs) || 0;
  const step = { role, number: numberOf(phase, index), span, aheadNs };
  if (aheadNs <= MOST_STEPS_AHEAD * (span.toNs - span.fromNs))
    return [{ fromNs: span.fromNs - aheadNs, toNs: span.toNs, of, step }];
  return [
    { ...span, of, step },
    { ...launches, of, step, isLaunchesOnly: true },
  ];
}

/** Picks `wanted`, and other processes from the least compute to the most, since unusual ones lie at either end. */
function processesToShow(
  processes: readonly ProcessMeasures[],
  wanted: ReadonlySet<ProcessMeasures>,
): readonly ProcessMeasures[] {
  if (processes.length <= MOST_PROCESSES) return processes;
  const working = processes.filter(({ gpus }) => gpus.length > 0);
  const others = (working.length > 0 ? working : processes)
    .filter((it) => !wanted.has(it))
    .sort((a, b) => a.steady.parts.compute - b.steady.parts.compute);
  const room = MOST_PROCESSES - wanted.size;
  const picked = Array.from(
    { length: room },
    (_, place) => others[Math.round((place * (others.length - 1)) / (room - 1))],
  );
  return processes.filter((it) => wanted.has(it) || picked.includes(it));
}
