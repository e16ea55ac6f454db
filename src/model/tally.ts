/** Below this, a sum of two whole doubles is exact. */
const EXACT = 2 ** 52;

/**
 * The statistics of a set of durations, in whole nanoseconds.
 *
 * Sums are exact at any size, so the deviation suffers neither overflow nor cancellation. They grow in
 * doubles and move to BigInts just before they would round: at most once per 67 ms of traced time.
 */
export class Tally {
  count = 0;
  minNs = Number.POSITIVE_INFINITY;
  maxNs = Number.NEGATIVE_INFINITY;
  private recentTotal = 0;
  private recentSquares = 0;
  private earlierTotal = 0n;
  private earlierSquares = 0n;

  /** An unknown (NaN) duration is not counted. */
  add(durationNs: number): void {
    const squares = this.recentSquares + durationNs * durationNs;
    // No whole number exceeds its square, so this guards the total too.
    if (squares < EXACT) {
      this.recentSquares = squares;
      this.recentTotal += durationNs;
    } else if (Number.isFinite(durationNs)) {
      this.carry(BigInt(durationNs));
    } else {
      return;
    }
    this.count++;
    if (durationNs < this.minNs) this.minNs = durationNs;
    if (durationNs > this.maxNs) this.maxNs = durationNs;
  }

  merge(other: Tally): void {
    this.count += other.count;
    this.minNs = Math.min(this.minNs, other.minNs);
    this.maxNs = Math.max(this.maxNs, other.maxNs);
    this.earlierTotal += other.totalNs;
    this.earlierSquares += other.sumOfSquares;
  }

  get totalNs(): bigint {
    return this.earlierTotal + BigInt(this.recentTotal);
  }

  get sumOfSquares(): bigint {
    return this.earlierSquares + BigInt(this.recentSquares);
  }

  get meanNs(): number {
    return Number(this.totalNs) / this.count;
  }

  /** Of the sample (n - 1); 0 for a single duration. */
  get variance(): number {
    const { count } = this;
    if (count < 2) return 0;
    return Number(BigInt(count) * this.sumOfSquares - this.totalNs ** 2n) / (count * (count - 1));
  }

  get deviationNs(): number {
    return Math.sqrt(this.variance);
  }

  private carry(durationNs: bigint): void {
    this.earlierTotal = this.totalNs + durationNs;
    this.earlierSquares = this.sumOfSquares + durationNs * durationNs;
    this.recentTotal = 0;
    this.recentSquares = 0;
  }
}
