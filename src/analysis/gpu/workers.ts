// Which threads launch work for another that waits in a range, as PyTorch's autograd threads do in a backward pass. A
// wait for a thread is no traced call, so it is inferred from how the two take turns over the whole trace.

/** A thread with this share of its launches in its own ranges does a job of its own. */
const OWN_SHARE = 0.9;
/** Threads that interrupt each other run side by side, unless both make this many launches for each interruption. */
const LONG_TURN = 16;

/** What one thread launched while another had a range open. */
class Loan {
  launches = 0;
  /** How often such work came amid the owner's own launches in a range. */
  interruptions = 0;
  /** By the id of a range's group. */
  readonly totals = new Map<number, number>();
  /** The GPU time that was launched since the owner last launched, or opened or closed a range. */
  pendingNs = 0;
  /** The launches since the owner's last one. */
  turn = 0;
  /**
   * The range, known by when it opened, in which the owner launched before this turn, else 0. `interrupted` is the same
   * for the last turn.
   */
  within = 0;
  interrupted = 0;

  constructor(
    readonly worker: Thread,
    readonly owner: Thread,
  ) {}

  /** One turn of several launches in a range is no interruption: a step launches before and after its backward pass. */
  endTurn(ownerLaunches: boolean): void {
    const isRepeated = ownerLaunches && this.interrupted === this.within;
    if (this.within > 0 && (this.turn === 1 || isRepeated)) this.interruptions++;
    this.interrupted = this.within;
    this.turn = 0;
  }

  get isWaitedFor(): boolean {
    const { worker, owner } = this;
    return (
      (worker.isAutograd || worker.inOwnRanges < OWN_SHARE * worker.launches) &&
      2 * worker.lent >= worker.launches &&
      LONG_TURN * this.interruptions <= Math.min(this.launches, owner.launches)
    );
  }
}

export class Thread {
  /** The GPU time of all that it has launched. */
  ns = 0;
  launches = 0;
  inOwnRanges = 0;
  /** Its launches while another thread had a range open. */
  lent = 0;
  /** Under `emit_nvtx`, each node of the backward pass is a range of the worker's. */
  isAutograd = false;
  /** Its open ranges, innermost last: their groups, and when they opened. Times here count events, from 1. */
  readonly groups: number[] = [];
  readonly opened: number[] = [];
  lastLaunch = 0;
  lastEvent = 0;
  /** The loan of its latest work, and all of them by owner. */
  loan?: Loan;
  loans?: Map<Thread, Loan>;
  /** The loans to this thread that have gained work since its last launch. */
  readonly borrowed: Loan[] = [];

  /** `inRanges` are the threads of its process that have a range open. */
  constructor(readonly inRanges: Thread[]) {}
}

/** Takes launches and the ends of ranges in the order of time. Each launch is lent to at most one thread. */
export class Workers {
  private readonly loans: Loan[] = [];
  private now = 0;

  open(thread: Thread, group: number): void {
    this.settle(thread);
    if (thread.groups.push(group) === 1) thread.inRanges.push(thread);
    thread.opened.push(this.now);
  }

  close(thread: Thread, group: number): void {
    this.settle(thread);
    const { groups, opened, inRanges } = thread;
    const at = groups.lastIndexOf(group);
    if (at < 0) return;
    removeAt(groups, at);
    removeAt(opened, at);
    if (groups.length === 0) removeAt(inRanges, inRanges.indexOf(thread));
  }

  launch(thread: Thread, ns: number): void {
    this.settle(thread);
    while (thread.borrowed.length > 0) thread.borrowed.pop()?.endTurn(true);
    thread.ns += ns;
    thread.launches++;
    thread.lastLaunch = this.now;
    const isInRange = thread.groups.length > 0;
    if (isInRange) thread.inOwnRanges++;
    if (thread.inRanges.length > Number(isInRange)) this.lend(thread, ns);
  }

  /** Adds the work that was waited for to the totals of the ranges' groups. */
  addTo(totals: Float64Array): void {
    for (const loan of this.loans)
      if (loan.isWaitedFor) for (const [group, ns] of loan.totals) totals[group] += ns;
  }

  private lend(worker: Thread, ns: number): void {
    const loan = worker.loan?.owner.groups.length ? worker.loan : this.loanOf(worker);
    const { owner } = loan;
    if (loan.turn++ === 0) {
      const innermost = owner.opened[owner.opened.length - 1];
      loan.within = owner.lastLaunch > innermost ? innermost : 0;
      owner.borrowed.push(loan);
    }
    worker.loan = loan;
    worker.lent++;
    loan.launches++;
    loan.pendingNs += ns;
  }

  /** The owner is the thread that began to wait last. */
  private loanOf(worker: Thread): Loan {
    const owner = worker.inRanges
      .filter((thread) => thread !== worker)
      .reduce((a, b) => (b.lastEvent > a.lastEvent ? b : a));
    worker.loans ??= new Map();
    const loan = worker.loans.get(owner) ?? new Loan(worker, owner);
    if (loan.launches === 0) this.loans.push(loan);
    worker.loans.set(owner, loan);
    return loan;
  }

  /** Gives the pending work to the ranges that are open, before those change. */
  private settle(owner: Thread): void {
    owner.lastEvent = ++this.now;
    const { borrowed, groups, opened } = owner;
    let kept = 0;
    for (let i = 0; i < borrowed.length; i++) {
      const loan = borrowed[i];
      if (loan.pendingNs > 0)
        for (const group of groups) loan.totals.set(group, (loan.totals.get(group) ?? 0) + loan.pendingNs);
      loan.pendingNs = 0;
      if (opened.includes(loan.within)) borrowed[kept++] = loan;
      else loan.endTurn(false);
    }
    if (kept < borrowed.length) borrowed.length = kept;
  }
}

/** `splice` would make an array each time. */
function removeAt(items: unknown[], index: number): void {
  for (let at = index + 1; at < items.length; at++) items[at - 1] = items[at];
  items.pop();
}
