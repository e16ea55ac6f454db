// Tells which step a record belongs to.
import { firstFrom } from '../../base/first-from';
import type { AnyBatch, Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { findStepsIn } from './find';
import { Launches } from './launches';
import { numberOf, type Phase, type StepChoice } from './steps';

/** The steps of all of a process's phases, in the order of time. A step's _place_ is its index in that order. */
export class StepIndex {
  readonly length: number;
  /** By place: what users call the step, and its phase's number from 1. */
  readonly numbers: Float64Array;
  readonly phases: Float64Array;
  /** By place, as in `Phase`. */
  readonly starts: Float64Array;
  readonly ends: Float64Array;
  readonly launchStarts: Float64Array;
  readonly launchEnds: Float64Array;
  /** The main phase is first. */
  readonly allPhases: readonly Phase[];
  private readonly launches: Launches;

  constructor(process: Process, choice: StepChoice, tmpFolder: string) {
    this.launches = new Launches(process, tmpFolder);
    try {
      this.launches.addAll();
      this.allPhases = findStepsIn(this.launches, process, choice);
    } finally {
      this.launches.close();
    }
    const steps = this.allPhases
      .flatMap((phase) => Array.from(phase.ends.keys(), (index) => ({ phase, index })))
      .sort((a, b) => a.phase.launchEnds[a.index] - b.phase.launchEnds[b.index]);
    const column = (of: (phase: Phase, index: number) => number): Float64Array =>
      new Float64Array(steps.length).map((_, place) => of(steps[place].phase, steps[place].index));
    this.length = steps.length;
    this.numbers = column(numberOf);
    this.phases = column((phase) => this.allPhases.indexOf(phase) + 1);
    this.starts = column(({ starts }, index) => starts[index]);
    this.ends = column(({ ends }, index) => ends[index]);
    this.launchStarts = column(({ launchStarts }, index) => launchStarts[index]);
    this.launchEnds = column(({ launchEnds }, index) => launchEnds[index]);
  }

  /** Fills in the place of the step in which each record began, or -1. A range around several steps is in none. */
  placeCalls({ length, start, end }: AnyBatch, places: Int32Array): void {
    const { launchEnds } = this;
    let place = -1;
    for (let row = 0; row < length; row++) {
      place = this.placeAt(start[row], place);
      places[row] = place + 1 < launchEnds.length && end[row] >= launchEnds[place + 1] ? -1 : place;
    }
  }

  /** The same for the step that launched each kernel or copy. */
  placeWork(
    { length, enqueued, start, end }: Batch<'copies'> | Batch<'dispatches'>,
    places: Int32Array,
  ): void {
    // A first step may have been launched before the trace began.
    const inherits = this.launchEnds[0] === 0;
    let place = -1;
    for (let row = 0; row < length; row++) {
      const launch = this.launches.launchOf(enqueued[row], start[row]);
      if (launch >= 0) place = this.placeAt(launch, place);
      else place = inherits && end[row] > this.starts[0] ? 0 : -1;
      places[row] = place;
    }
  }

  /** What the host does between two steps, or where they meet, belongs to the later one. */
  private placeAt(ns: number, guess: number): number {
    const { launchStarts, launchEnds, length } = this;
    if (guess >= 0 && ns >= launchStarts[guess] && ns < launchEnds[guess]) return guess;
    const place = firstFrom(launchEnds, ns);
    if (place === length) return -1;
    if (place + 1 < length && ns === launchStarts[place + 1]) return place + 1;
    // A cut keeps only the main phase, so there may be other steps between two of ours.
    const follows = place > 0 && launchEnds[place - 1] > 0 && this.ends[place - 1] === this.starts[place];
    return follows || ns >= launchStarts[place] ? place : -1;
  }
}
