import { Stakes } from '../lines/sites';

/** A count of calls, kernels or copies, with the time that they took and the bytes that they moved. */
export class Amount {
  count = 0;
  ns = 0;
  bytes = 0;

  add(ns: number, bytes = 0): void {
    this.count++;
    this.ns += ns;
    this.bytes += bytes;
  }
}

/** An amount whose lines are known too, where the trace has call stacks. */
export class SitedAmount extends Amount {
  readonly stakes = new Stakes();

  merge(other: SitedAmount): this {
    this.count += other.count;
    this.ns += other.ns;
    this.bytes += other.bytes;
    this.stakes.merge(other.stakes);
    return this;
  }
}
