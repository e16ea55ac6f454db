// Where a late rank spent the time that a typical one did not. Few reports need this, so it reads both ranks again on
// demand.
import { isUntimed } from '../../model/batch';
import { isApiCall, isRange } from '../../model/operation';
import { startedHip } from '../../model/trace';
import { overlapOf } from '../gpu/gpu-time';
import { isCollective } from '../kernels/collective-names';
import { Stakes } from '../lines/sites';
import { timeBySite } from '../lines/span-time';
import type { Span } from '../steps/steady';
import type { Subject } from '../subjects';
import { commonName, patternOf } from '../totals/name-groups';
import { ExchangeTables } from './exchange-tables';
import { readMpi } from './mpi-exchanges';
import { mpiTimeOf } from './waits';

interface Reading {
  readonly subject: Subject;
  readonly steady: Span;
}

/** A range, function or kernel. */
export interface Excess {
  readonly name: string;
  readonly ns: number;
  readonly count: number;
  readonly excessNs: number;
}

/** Time by name. Ranges that differ only in numbers are one. */
class Times {
  private readonly byKey = new Map<string, { name: string; ns: number; count: number }>();
  private readonly byIndex = new Map<number, { ns: number; count: number }>();

  constructor(
    private readonly subject: Subject,
    private readonly areRanges: boolean,
  ) {}

  add(index: number, ns: number): void {
    let time = this.byIndex.get(index);
    if (!time) {
      const name = this.subject.process.names.at(index);
      const key = this.areRanges ? patternOf(name) : name;
      const known = this.byKey.get(key) ?? { name, ns: 0, count: 0 };
      known.name = commonName(known.name, name);
      this.byKey.set(key, known);
      if (this.byIndex.size === MOST_REMEMBERED) this.byIndex.clear();
      this.byIndex.set(index, known);
      time = known;
    }
    time.ns += ns;
    time.count++;
  }

  /** By how much each name's time exceeds `scale` times that in `other`, from the largest. */
  beyond(other: Times, scale: number): Excess[] {
    return Array.from(this.byKey, ([key, { name, ns, count }]) => ({
      name,
      ns,
      count,
      excessNs: ns - scale * (other.byKey.get(key)?.ns ?? 0),
    })).sort((a, b) => b.excessNs - a.excessNs);
  }
}

const MOST_REMEMBERED = 65_536;

/** The factor that scales the typical rank's times to the length of the late rank's steady state. */
export const scaleOf = (late: Reading, typical: Reading): number =>
  (late.steady.toNs - late.steady.fromNs) / (typical.steady.toNs - typical.steady.fromNs) || 1;

export interface HostExcess {
  readonly ranges: readonly Excess[];
  readonly calls: readonly Excess[];
  /** By line: the time in its calls, and in the host's own code before them. */
  readonly inCalls: Stakes;
  readonly beforeCalls: Stakes;
}

/** The late rank's excess on the host, without its time in MPI. */
export function hostExcess(late: Reading, typical: Reading): HostExcess {
  const [own, usual, scale] = [hostTimes(late), hostTimes(typical), scaleOf(late, typical)];
  return {
    ranges: own.ranges.beyond(usual.ranges, scale),
    calls: own.calls.beyond(usual.calls, scale),
    inCalls: own.inCalls.merge(usual.inCalls, -scale),
    beforeCalls: own.beforeCalls.merge(usual.beforeCalls, -scale),
  };
}

function hostTimes({ subject, steady: { fromNs, toNs } }: Reading): {
  ranges: Times;
  calls: Times;
  inCalls: Stakes;
  beforeCalls: Stakes;
} {
  const { process, sites } = subject;
  const tables = new ExchangeTables();
  readMpi(process, tables);
  const inMpi = mpiTimeOf(tables.finish());
  const ownNs = (start: number, end: number): number => {
    const [from, to] = [Math.max(start, fromNs), Math.min(end, toNs)];
    return to > from ? to - from - inMpi.between(from, to) : 0;
  };
  const [ranges, calls] = [new Times(subject, true), new Times(subject, false)];
  const [inCalls, beforeCalls] = [new Stakes(), new Stakes()];
  const areRanges = process.operations.map(isRange);
  const usesHip = startedHip(process);
  const areCalls = process.operations.map((it) => isApiCall(it) && !(usesHip && it.domain === 'HSA_API'));
  /** By thread, the end of its last call that has a line. */
  const lastEnds = new Map<number, number>();
  for (const { length, operation, name, start, end, thread, stack } of process.read('calls')) {
    for (let row = 0; row < length; row++) {
      if (areRanges[operation[row]]) ranges.add(name[row], ownNs(start[row], end[row]));
      if (!areCalls[operation[row]]) continue;
      const ns = ownNs(start[row], end[row]);
      calls.add(name[row], ns);
      const site = sites?.at(stack[row]);
      if (!site) continue;
      inCalls.add(site, ns);
      beforeCalls.add(site, ownNs(lastEnds.get(thread[row]) ?? start[row], start[row]));
      lastEnds.set(thread[row], end[row]);
    }
  }
  return { ranges, calls, inCalls, beforeCalls };
}

export interface GpuExcess {
  readonly kernels: readonly Excess[];
  /** The ranges that the kernels were launched in. */
  readonly ranges: readonly Excess[];
  readonly launches: Stakes;
}

export function gpuExcess(late: Reading, typical: Reading): GpuExcess {
  const [own, usual, scale] = [kernelTimes(late), kernelTimes(typical), scaleOf(late, typical)];
  const [ownLines, usualLines] = [late, typical].map((it) => timeBySite(it.subject, 'compute', it.steady));
  return {
    kernels: own.kernels.beyond(usual.kernels, scale).filter(({ name }) => !isCollective(name)),
    ranges: own.ranges.beyond(usual.ranges, scale),
    launches: ownLines.merge(usualLines, -scale),
  };
}

function kernelTimes({ subject, steady }: Reading): { kernels: Times; ranges: Times } {
  const { process } = subject;
  const [kernels, ranges] = [new Times(subject, false), new Times(subject, true)];
  const collectives = new Set(
    [...process.kernels].flatMap(([id, it]) => (isCollective(it.symbol) ? id : [])),
  );
  for (const batch of process.read('dispatches')) {
    for (let row = 0; row < batch.length; row++) {
      const ns = overlapOf(batch.start[row], batch.end[row], steady.fromNs, steady.toNs);
      if (ns <= 0 || isUntimed(batch, row) || collectives.has(batch.kernel[row])) continue;
      kernels.add(batch.name[row], ns);
      if (batch.range[row] > 0) ranges.add(batch.rangeName[row], ns);
    }
  }
  return { kernels, ranges };
}
