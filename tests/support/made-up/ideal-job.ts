// The trace of a job on an ideal clock, in which ranks wait for each other as MPI and RCCL make them.
import type { Kernel } from '../../../src/model/code';
import { joinTraces } from '../../../src/model/joined';
import type { Trace } from '../../../src/model/trace';
import { CODE } from './memory-machine';
import { memoryTrace, type PlainCall } from './memory-trace';
import type { PlainWork } from './memory-work';

const CALL_NS = 5000;
const LATENCY_NS = 20_000;
const SYMBOLS = ['stencil', 'refine', 'ncclDevKernel_AllReduce_Sum_f32_RING_LL'];
const KERNELS = new Map(SYMBOLS.map((symbol, i) => [i + 1, { ...(CODE.kernels.get(1) as Kernel), symbol }]));

/** A host that feeds one stream. */
export class Rank {
  readonly calls: PlainCall[] = [];
  readonly dispatches: PlainWork<'dispatches'>[] = [];
  host = 0;
  gpu = 0;
  private readonly ranges: { name: string; start: number; correlation: number }[] = [];
  private ids = 0;

  constructor(readonly number: number) {}

  work(ns: number): void {
    this.host += Math.round(ns);
  }
  call(name: string, untilNs = 0, passed?: PlainCall['passed']): void {
    const [start, ancestor] = [this.host, this.ranges.at(-1)?.correlation];
    this.host = Math.max(start + CALL_NS, untilNs);
    this.calls.push({ name, start, end: this.host, passed, correlation: ++this.ids, ancestor });
  }
  /** When a kernel would start that was launched now. */
  get readyNs(): number {
    return Math.max(this.host + CALL_NS, this.gpu);
  }
  launch(ns: number, symbol = SYMBOLS[0]): void {
    const [enqueued, start, range] = [this.host, this.readyNs, this.ranges.at(-1)];
    this.call('hipLaunchKernel');
    this.gpu = start + Math.round(ns);
    this.dispatches.push({
      ...{ operation: 'KERNEL_DISPATCH_COMPLETE', agent: 1, kernel: SYMBOLS.indexOf(symbol) + 1 },
      ...{ correlation: this.ids, call: this.ids, range: range?.correlation, rangeName: range?.name },
      ...{ enqueued, start, end: this.gpu },
    });
  }
  synchronize(): void {
    this.call('hipDeviceSynchronize', this.gpu);
  }
  push(name: string): void {
    this.ranges.push({ name, start: this.host, correlation: ++this.ids });
    this.work(CALL_NS);
  }
  pop(): void {
    const [range] = this.ranges.splice(-1);
    this.work(CALL_NS);
    this.calls.push({
      ...range,
      domain: 'MARKER_API',
      end: this.host,
      ancestor: this.ranges.at(-1)?.correlation,
    });
  }
  range(name: string, body: () => void): void {
    this.push(name);
    body();
    this.pop();
  }
}

export class IdealJob {
  readonly ranks: Rank[];
  private readonly sequences = new Map<number, number>();

  constructor(size: number) {
    this.ranks = Array.from({ length: size }, (_, number) => new Rank(number));
  }

  allReduce(members = this.ranks, comm = 0): void {
    const sequence = this.sequences.get(comm) ?? 0;
    this.sequences.set(comm, sequence + 1);
    const endNs = Math.max(...members.map(({ host }) => host)) + LATENCY_NS;
    for (const rank of members)
      rank.call('MPI_Allreduce', endNs, { comm, comm_size: members.length, sequence, bytes: 8 });
  }

  /** Each sender goes on at once. */
  pass(pairs: readonly (readonly [from: Rank, to: Rank])[]): void {
    const message = { comm_size: this.ranks.length, bytes: 8 };
    for (const [from, to] of pairs) from.call('MPI_Send', 0, { ...message, peer: to.number });
    const sent = pairs.map(([from]) => from.host);
    for (const [i, [from, to]] of pairs.entries())
      to.call('MPI_Recv', sent[i] + LATENCY_NS, { ...message, peer: from.number });
  }

  /** Its kernels end together, `ns` after the last has begun. */
  rcclAllReduce(ns = LATENCY_NS): void {
    const endNs = Math.max(...this.ranks.map(({ readyNs }) => readyNs)) + ns;
    for (const rank of this.ranks) rank.launch(endNs - rank.readyNs, SYMBOLS[2]);
  }

  /** Each rank has a host of its own. */
  trace(hasMpi = true): Trace {
    return joinTraces(
      this.ranks.map(({ number, calls, dispatches }) => ({
        ...memoryTrace({
          hostname: `node${number}`,
          environment: { RANK: `${number}`, WORLD_SIZE: `${this.ranks.length}` },
          calls: calls.filter(({ passed }) => hasMpi || !passed),
          dispatches,
          kernels: KERNELS,
        }),
        unixOffsetNs: 0n,
      })),
    );
  }
}
