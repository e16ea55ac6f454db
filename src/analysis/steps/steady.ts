// The steady state of a process: its run without start-up, warm-up, and what follows the last step.
import type { Phase } from './steps';

export interface Span {
  readonly fromNs: number;
  readonly toNs: number;
}

/** `phases` has the main one first. What the first step does before the sustained work begins counts as set-up. */
export function steadySteps(phases: readonly Phase[], firstWorkNs: number, sustainedNs: number): Span {
  const firsts = phases.map(({ starts, warmUp }) => starts[warmUp]);
  const fromNs = phases[0].warmUp > 0 ? firsts[0] : Math.min(...firsts);
  const toNs = Math.max(...phases.map(({ ends }) => ends[ends.length - 1]));
  const workNs = sustainedNs < phases[0].ends[0] ? Math.max(firstWorkNs, sustainedNs) : firstWorkNs;
  return { fromNs: workNs < toNs ? Math.max(fromNs, workNs) : fromNs, toNs };
}

/** Start-up is looked for among this many of the first kernels and copies. */
const OPENING_WORK = 4096;
/** Loading code or setting up a library takes at least this long. */
const LEAST_PAUSE_NS = 1_000_000;
/** A pause of start-up is this many times the mean of the pauses after it. */
const UNUSUAL = 4;
/** Start-up has at most this share of the kernels' time, and of the launches unless they are next to nothing. */
const SMALL_SHARE = 0.2;
const TINY_SHARE = 0.05;

/** Finds where the sustained work of a process without steps begins. Takes its work in any order. */
export class Opening {
  private readonly earliest: { start: number; end: number; isKernel: boolean }[] = [];
  private latestKept = Number.POSITIVE_INFINITY;
  private readonly all = { count: 0, ns: 0, kernelNs: 0 };
  private lastNs = Number.NEGATIVE_INFINITY;

  add(start: number, end: number, isKernel: boolean): void {
    const { all } = this;
    all.count++;
    all.ns += end - start;
    if (isKernel) all.kernelNs += end - start;
    if (end > this.lastNs) this.lastNs = end;
    if (start < this.latestKept && this.earliest.push({ start, end, isKernel }) === 2 * OPENING_WORK)
      this.keepEarliest();
  }

  /** The steady state, which begins after the last unusual pause with little work before it. Undefined without work. */
  steady(): Span | undefined {
    const { earliest, all, lastNs } = this;
    if (all.count === 0) return undefined;
    this.keepEarliest();
    let fromNs = earliest[0].start;
    let [busyUntil, ns, kernelNs] = [fromNs, 0, 0];
    for (const [count, { start, end, isKernel }] of earliest.entries()) {
      if (kernelNs > SMALL_SHARE * all.kernelNs) break;
      if (count > SMALL_SHARE * all.count && ns >= TINY_SHARE * all.ns) break;
      const laterPauseNs = (lastNs - start - (all.ns - ns)) / Math.max(1, all.count - count - 1);
      if (start - busyUntil >= Math.max(LEAST_PAUSE_NS, UNUSUAL * laterPauseNs)) fromNs = start;
      busyUntil = Math.max(busyUntil, end);
      ns += end - start;
      if (isKernel) kernelNs += end - start;
    }
    return { fromNs, toNs: lastNs };
  }

  private keepEarliest(): void {
    const { earliest } = this;
    earliest.sort((a, b) => a.start - b.start).splice(OPENING_WORK);
    if (earliest.length === OPENING_WORK) this.latestKept = earliest[OPENING_WORK - 1].start;
  }
}

export function shifted({ fromNs, toNs }: Span, byNs: number): Span {
  return { fromNs: fromNs + byNs, toNs: toNs + byNs };
}

/** Merges spans that overlap, and sorts them. */
export function unionOf(spans: readonly Span[]): Span[] {
  const union: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.fromNs - b.fromNs)) {
    const last = union.at(-1);
    if (!last || span.fromNs > last.toNs) union.push(span);
    else union[union.length - 1] = { fromNs: last.fromNs, toNs: Math.max(last.toNs, span.toNs) };
  }
  return union;
}
