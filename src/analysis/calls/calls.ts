// One pass over every call and range.

import { entryOf } from '../../base/memoized';
import { argumentLayout, wordAt } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import { enumName } from '../../model/catalog/enums';
import { type Domain, isApiCall, isRange, type Operation } from '../../model/operation';
import { startedHip } from '../../model/trace';
import { SMALL_COPY_BYTES } from '../copies/steady-copies';
import { overlapOf } from '../gpu/gpu-time';
import type { RangeTime } from '../gpu/range-time';
import type { HostCall } from '../idle/gaps';
import {
  addPolling,
  gapsByThread,
  type Idleness,
  markQueued,
  type ThreadGaps,
} from '../idle/idle-attribution';
import type { SpanRows } from '../job/exchanges';
import type { Site } from '../lines/sites';
import type { Allocation, Leak } from '../memory/memory';
import { takesFromPool } from '../memory/pool';
import type { Span } from '../steps/steady';
import { type Subject, threadKey } from '../subjects';
import { SitedAmount } from '../totals/amount';
import { type Durations, NamedDurations } from '../totals/durations';
import { GroupFinder, type NameGroups } from '../totals/name-groups';
import { LibraryCalls } from './library-calls';
import { canFail, copySizeOffset, isLaunch, NOT_ERRORS, Role, roleOf } from './roles';

const NO_GAPS: readonly ThreadGaps[] = [];

/** What one process called, in its steady state. */
export class ProcessCalls {
  /** The calls of each role, by their function's name. */
  readonly byRole = new Map<Role, Map<string, SitedAmount>>();
  readonly smallCopies = new SitedAmount();
  /** Whether it ever allocated from a stream-ordered pool. */
  usesPool = false;
  /** What the program asked for and never freed, with the function that it called. */
  readonly leaks: Leak[] = [];

  constructor(
    readonly fromNs: number,
    readonly toNs: number,
  ) {}

  countOf(role: Role): number {
    return [...(this.byRole.get(role)?.values() ?? [])].reduce((sum, { count }) => sum + count, 0);
  }

  amountOf(role: Role, name: string): SitedAmount {
    const amounts = this.byRole.get(role) ?? new Map<string, SitedAmount>();
    const amount = amounts.get(name) ?? new SitedAmount();
    this.byRole.set(role, amounts.set(name, amount));
    return amount;
  }
}

/** What the calls of one function by one process share. */
interface Callee extends HostCall {
  readonly operation: Operation;
  readonly durations: Durations;
  readonly amount?: SitedAmount;
  readonly sizeOffset: number;
  readonly argumentBytes: number;
  readonly canFail: boolean;
  /** Whether HIP makes this call, as it does all of HSA's in a program that uses HIP. */
  readonly isInsideHip: boolean;
}

interface ProcessPass {
  readonly subject: Subject;
  readonly calls: ProcessCalls;
  readonly usesHip: boolean;
  readonly libraryCalls: LibraryCalls;
  /** The GPUs' idle gaps, by the threads that they concern. */
  readonly gaps: ReadonlyMap<number, readonly ThreadGaps[]>;
  /** By operation; null for one that is no API call. */
  readonly callees: (Callee | null | undefined)[];
  readonly ranges: GroupFinder;
  /** The allocations that were never freed, by the correlation id of the call that made each. */
  readonly unfreed: ReadonlyMap<number, Allocation>;
}

/** The calls of many processes, summed up. */
export class CallTotals {
  readonly calls = new Map<Domain, NamedDurations>();
  /** By error, and then by function. The figures for each line are counts, not times. */
  readonly failures = new Map<string, Map<string, SitedAmount>>();
  /** Whether any call's result is known. */
  sawResults = false;

  durationsOf(domain: Domain, name: string): Durations {
    return entryOf(this.calls, domain, () => new NamedDurations()).of(name);
  }

  failuresOf(error: string, name: string): SitedAmount {
    const functions = entryOf(this.failures, error, () => new Map<string, SitedAmount>());
    return entryOf(functions, name, () => new SitedAmount());
  }

  merge(other: CallTotals): void {
    for (const [domain, named] of other.calls)
      for (const [name, durations] of named) this.durationsOf(domain, name).merge(durations);
    for (const [error, functions] of other.failures)
      for (const [name, amount] of functions) this.failuresOf(error, name).merge(amount);
    this.sawResults ||= other.sawResults;
  }
}

export class CallPass {
  readonly totals = new CallTotals();

  constructor(
    private readonly ranges: NameGroups,
    private readonly rangeTime: RangeTime,
  ) {}

  read(
    subject: Subject,
    steady: Span,
    idleness: readonly Idleness[],
    unfreed: readonly Allocation[],
    inMpi: SpanRows,
  ): ProcessCalls {
    const { process } = subject;
    const calls = new ProcessCalls(steady.fromNs, steady.toNs);
    const libraryCalls = new LibraryCalls(process);
    const pass: ProcessPass = {
      subject,
      calls,
      usesHip: startedHip(process),
      libraryCalls,
      gaps: gapsByThread(subject, idleness, libraryCalls),
      callees: new Array(process.operations.length).fill(undefined),
      ranges: new GroupFinder(this.ranges, process.names),
      unfreed: new Map(unfreed.flatMap((it) => (it.isLastOfCall ? [[it.call, it]] : []))),
    };
    for (const batch of process.read('calls')) this.addBatch(pass, batch);
    addPolling(pass.gaps, inMpi, subject.shiftNs);
    if (pass.callees.some((callee) => callee && isLaunch(callee))) markQueued(idleness);
    return calls;
  }

  private addBatch(pass: ProcessPass, batch: Batch<'calls'>): void {
    const { subject, callees, libraryCalls } = pass;
    const { length, operation, start, end, thread, correlation, result, stack } = batch;
    const { shiftNs, sites } = subject;
    let lastThread = -1;
    let gaps = NO_GAPS;
    for (let row = 0; row < length; row++) {
      if (thread[row] !== lastThread) {
        lastThread = thread[row];
        gaps = pass.gaps.get(lastThread) ?? NO_GAPS;
      }
      const id = operation[row] | 0;
      if (callees[id] === undefined) callees[id] = this.calleeOf(pass, subject.process.operations[id]);
      const callee = callees[id];
      if (callee === null) {
        if (isRange(subject.process.operations[id])) this.addRange(pass, batch, row, gaps);
        continue;
      }
      callee.durations.add(end[row] - start[row]);
      const isProgramsOwn =
        !callee.isInsideHip && !libraryCalls.made(thread[row], start[row], end[row], correlation[row]);
      const site = sites?.at(stack[row]);
      if (callee.canFail && !Number.isNaN(result[row])) {
        this.totals.sawResults = true;
        // Only the program's own failures count. Libraries probe what lies below them, and a real failure fails their
        // own call too.
        if (result[row] !== 0 && isProgramsOwn) this.addFailure(callee, batch, row, site);
      }
      if (callee.amount) addToRoles(pass, callee, batch, row, isProgramsOwn, site);
      for (let i = 0; isProgramsOwn && i < gaps.length; i++)
        gaps[i].addCall(start[row] + shiftNs, end[row] + shiftNs, callee, site);
    }
  }

  private addRange(
    { subject, ranges }: ProcessPass,
    batch: Batch<'calls'>,
    row: number,
    gaps: readonly ThreadGaps[],
  ): void {
    const range = ranges.at(batch.name[row], true);
    const start = batch.start[row] + subject.shiftNs;
    const end = batch.end[row] + subject.shiftNs;
    range.durations.add(end - start);
    this.rangeTime.addRange(
      threadKey(subject, batch.thread[row]),
      batch.correlation[row],
      range.id,
      start,
      end,
    );
    for (const ofGpu of gaps) ofGpu.addRange(start, end, range);
  }

  private addFailure({ operation }: Callee, batch: Batch<'calls'>, row: number, site?: Site): void {
    const { name, returns } = operation;
    const error = enumName(returns.name, batch.result[row]) ?? `${returns.name} ${batch.result[row]}`;
    if (NOT_ERRORS.has(error)) return;
    const amount = this.totals.failuresOf(error, name);
    amount.add(batch.end[row] - batch.start[row]);
    amount.stakes.add(site, 1);
  }

  private calleeOf({ calls, usesHip }: ProcessPass, operation: Operation): Callee | null {
    if (!isApiCall(operation)) return null;
    const { domain, name } = operation;
    calls.usesPool ||= takesFromPool(operation);
    const role = roleOf(operation);
    return {
      name,
      operation,
      durations: this.totals.durationsOf(domain, name),
      role,
      amount: role === Role.None ? undefined : calls.amountOf(role, name),
      sizeOffset: copySizeOffset(operation),
      argumentBytes: argumentLayout(operation).size,
      canFail: canFail(operation),
      isInsideHip: domain === 'HSA_API' && usesHip,
    };
  }
}

function addToRoles(
  { calls, unfreed }: ProcessPass,
  callee: Callee,
  batch: Batch<'calls'>,
  row: number,
  isProgramsOwn: boolean,
  site?: Site,
): void {
  if (batch.result[row] > 0) return;
  const allocation = callee.role === Role.Allocation ? unfreed.get(batch.correlation[row]) : undefined;
  if (allocation) calls.leaks.push({ allocation, by: callee.name, isLibrarys: !isProgramsOwn, site });
  const ns = overlapOf(batch.start[row], batch.end[row], calls.fromNs, calls.toNs);
  if (ns < 0 || !isProgramsOwn) return;
  callee.amount?.add(ns);
  callee.amount?.stakes.add(site, ns);
  if (callee.sizeOffset < 0 || batch.argumentsSize[row] !== callee.argumentBytes) return;
  const at = batch.argumentsAt[row] + callee.sizeOffset;
  const bytes = wordAt(batch.bytes, at);
  if (bytes >= SMALL_COPY_BYTES) return;
  calls.smallCopies.add(ns, bytes);
  calls.smallCopies.stakes.add(site, ns);
}
