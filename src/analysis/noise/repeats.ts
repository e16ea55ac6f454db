// A kernel's time as `diff` compares it: apart for each rank and grid, with the scatter between launches that did the
// same work. Those are the launches at one place in the step, or without steps those a period apart.
import { firstFrom } from '../../base/first-from';
import { groupBy } from '../../base/group-by';
import { upperMedian } from '../../base/median';
import { rankOf } from '../../model/job/rank';
import type { Process } from '../../model/trace';
import type { KernelTiming, Series } from '../figures';
import { isCollective } from '../kernels/collective-names';
import {
  gpuIn,
  gridIn,
  type LaunchBlock,
  type Launches,
  MOST_SYMBOLS,
  NO_SYMBOL,
  symbolIn,
  withoutGraph,
} from '../steps/launches';
import type { Phase } from '../steps/steps';
import { ASSUMED_SPREAD } from './noise';
import { mergedSeries, periodOf, seriesOf, timeOf } from './series';

/** Of a long run, whole steps or blocks are sampled, to about this many launches. */
const SAMPLED = 16_384;
const LEAST_SAMPLED_STEPS = 24;
const LEAST_STEPS = 3;
/** Limits that keep a baseline small. */
const MOST_SERIES = 8000;
const MOST_GRIDS = 16;

/** The sampled launches of one kernel, on one GPU and with one grid. */
class Sampled {
  /** By step of the steady state. */
  readonly steps: number[][] = [];
  readonly others: number[] = [];
  totalNs = 0;
  private lastStep = -1;

  constructor(readonly tag: number) {}

  add(step: number, ns: number): void {
    this.totalNs += ns;
    if (step >= 0 && step !== this.lastStep) this.steps.push([]);
    if (step >= 0) this.lastStep = step;
    (step >= 0 ? this.steps[this.steps.length - 1] : this.others).push(ns);
  }

  /**
   * Sums up the launches by their place in the step. Steps with an unusual number of launches are left out, as their
   * places differ.
   */
  series(rank: number | null, grid: number): Series {
    const { steps, others } = this;
    const places = upperMedian(steps.map(({ length }) => length));
    const usual = steps.filter(({ length }) => length === places);
    if (usual.length >= Math.max(LEAST_STEPS, steps.length / 2))
      return seriesOf(rank, grid, usual.flat(), places);
    const all = steps.length >= LEAST_STEPS ? steps.flat() : others.concat(...steps);
    // Within one step, launches that follow no period are places of their own.
    const isOneStep = steps.length === 1 && others.length === 0;
    return seriesOf(rank, grid, all, periodOf(all), isOneStep ? ASSUMED_SPREAD : undefined);
  }
}

class Sampler {
  /** By the symbol, GPU and grid of a launch's tag. */
  readonly sampled = new Map<number, Sampled>();
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;
  private readonly blockStride: number;
  private readonly stepStride: number;
  private blocks = 0;

  constructor(launchCount: number, main: Phase | undefined) {
    this.starts = main?.launchStarts.subarray(main.warmUp) ?? new Float64Array();
    this.ends = main?.launchEnds.subarray(main.warmUp) ?? new Float64Array();
    this.blockStride = Math.ceil(launchCount / SAMPLED);
    this.stepStride = Math.min(this.blockStride, Math.floor(this.ends.length / LEAST_SAMPLED_STEPS) || 1);
  }

  add({ length, launch, start, end, tag }: LaunchBlock): void {
    const { starts, ends, stepStride } = this;
    const takesOthers = this.blocks++ % this.blockStride === 0;
    let step = 0;
    for (let row = 0; row < length; row++) {
      const time = launch[row];
      if (step >= ends.length || time < starts[step] || time > ends[step]) step = firstFrom(ends, time);
      if (step + 1 < starts.length && time === starts[step + 1]) step++;
      const isInStep = step < ends.length && time >= starts[step];
      if (isInStep ? step % stepStride !== 0 : !takesOthers) continue;
      if (tag[row] === NO_SYMBOL || end[row] === time) continue;
      this.sampledOf(tag[row] | 0).add(isInStep ? step : -1, end[row] - start[row]);
    }
  }

  private sampledOf(tag: number): Sampled {
    const key = withoutGraph(tag);
    const sampled = this.sampled.get(key) ?? new Sampled(key);
    this.sampled.set(key, sampled);
    return sampled;
  }
}

export class Repeats {
  /** By kernel, and then by who ran it: a rank's GPU. */
  private readonly byName = new Map<string, { runner: string; series: Series }[]>();

  add(process: Process, launches: Launches, main: Phase | undefined): void {
    const sampler = new Sampler(launches.count, main);
    for (const block of launches.inAnyOrder()) sampler.add(block);
    const rank = rankOf(process.environment)?.rank ?? null;
    for (const ofGpu of groupBy(sampler.sampled.values(), ({ tag }) => gpuIn(tag)).values()) {
      for (const [symbol, grids] of groupBy(ofGpu, ({ tag }) => symbolIn(tag))) {
        if (symbol === MOST_SYMBOLS) continue;
        const entries = this.byName.get(launches.names[symbol]) ?? [];
        this.byName.set(launches.names[symbol], entries);
        for (const it of grids.sort((a, b) => b.totalNs - a.totalNs).slice(0, MOST_GRIDS))
          entries.push({ runner: `${rank} ${gpuIn(it.tag)}`, series: it.series(rank, gridIn(it.tag)) });
      }
    }
  }

  merge(other: Repeats): void {
    for (const [name, entries] of other.byName) {
      const known = this.byName.get(name);
      if (known) for (const entry of entries) known.push(entry);
      else this.byName.set(name, entries);
    }
  }

  /** `kernels` have the largest first. Where there is no room for each rank's series, the ranks are pooled. */
  attachTo(kernels: readonly KernelTiming[]): KernelTiming[] {
    let room = MOST_SERIES;
    return kernels.map((kernel) => {
      const all = kernel.renamed ? [] : this.seriesOf(kernel.name);
      const series = all.length <= room / 2 ? all : largest(mergedSeries(all, false));
      if (series.length === 0 || series.length > room) return kernel;
      room -= series.length;
      return { ...kernel, series };
    });
  }

  private seriesOf(name: string): Series[] {
    const entries = this.byName.get(name) ?? [];
    const all = entries.map(({ series }) => series);
    if (!isCollective(name))
      return [...groupBy(mergedSeries(all, true), ([rank]) => rank).values()].flatMap(largest);
    // The rank that comes last waits for nobody, so only the least time is the collective's own.
    const byGrid = [...groupBy(entries, ({ series: [, grid] }) => grid).values()];
    const least = byGrid
      .filter((ofGrid) => ofGrid.some(({ runner }) => runner !== ofGrid[0].runner))
      .map((ofGrid) => ofGrid.map(({ series }) => series).reduce((a, b) => (b[4] < a[4] ? b : a)));
    return largest(mergedSeries(least, false));
  }
}

const largest = (series: Series[]): Series[] =>
  series.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, MOST_GRIDS);
