import type { Histogram, Timing } from '../figures';

/** Up to this many durations are kept exactly. Beyond it they go into buckets, which take the same room. */
const EXACT_COUNT = 4096;
/** A bucket is the upper half of a float: its exponent and 7 bits of its fraction, so it is under 0.8% wide. */
const FIRST_BUCKET = 126 << 7;
const BUCKETS = 56 << 7;
/** A `Timing` has only quantiles. At most this many durations are made up from them. */
const MOST_STEPS = 256;
const FLOAT = new Float32Array(1);
const BITS = new Uint32Array(FLOAT.buffer);

function bucketOf(ns: number): number {
  FLOAT[0] = ns;
  return Math.max(0, (BITS[0] >>> 16) - FIRST_BUCKET);
}

function middleOf(bucket: number): number {
  BITS[0] = ((bucket + FIRST_BUCKET) << 16) | 0x8000;
  return bucket === 0 ? 0 : FLOAT[0];
}

/** A set of durations in bounded memory. Its quantiles are exact for a small one, and else within 0.4%. */
export class Durations {
  count = 0;
  totalNs = 0;
  private minNs = Number.POSITIVE_INFINITY;
  private maxNs = 0;
  private values: number[] = [];
  private buckets?: Uint32Array;

  add(ns: number): void {
    this.count++;
    this.totalNs += ns;
    if (ns < this.minNs) this.minNs = ns;
    if (ns > this.maxNs) this.maxNs = ns;
    if (this.buckets !== undefined) this.buckets[bucketOf(ns)]++;
    else if (this.values.push(ns) > EXACT_COUNT) this.useBuckets();
  }

  /**
   * Adds durations of which only the quantiles are known, by taking them to lie evenly between those. That gives
   * back up to three as they were.
   */
  addTiming({ calls, total_ns, p25_ns, median_ns, p75_ns, p99_ns }: Timing): void {
    const at = (share: number): number =>
      share < 0.5
        ? Math.max(0, median_ns - ((median_ns - p25_ns) * (0.5 - share)) / 0.25)
        : share < 0.75
          ? median_ns + ((p75_ns - median_ns) * (share - 0.5)) / 0.25
          : p75_ns + ((p99_ns - p75_ns) * (share - 0.75)) / 0.24;
    const totalNs = this.totalNs + total_ns;
    const steps = Math.min(calls, MOST_STEPS);
    for (let step = 0; step < steps; step++) {
      const times = Math.floor(((step + 1) * calls) / steps) - Math.floor((step * calls) / steps);
      this.addRepeated(Math.round(at(steps > 1 ? step / (steps - 1) : 0.5)), times);
    }
    this.totalNs = totalNs;
  }

  /** Moves the durations of `other` here. It keeps only their count and total. */
  merge(other: Durations): void {
    const [count, totalNs] = [this.count + other.count, this.totalNs + other.totalNs];
    for (const ns of other.values) this.add(ns);
    if (other.buckets) {
      const buckets = this.buckets ?? this.useBuckets();
      for (let bucket = 0; bucket < BUCKETS; bucket++) buckets[bucket] += other.buckets[bucket];
    }
    [this.count, this.totalNs] = [count, totalNs];
    this.minNs = Math.min(this.minNs, other.minNs);
    this.maxNs = Math.max(this.maxNs, other.maxNs);
    [other.values, other.buckets] = [[], undefined];
  }

  timing(name: string): Timing {
    const at = this.ranked();
    const [p25_ns, median_ns, p75_ns, p99_ns] = [0.25, 0.5, 0.75, 0.99].map((share) => {
      const rank = share * (this.count - 1);
      const below = at(Math.floor(rank));
      return Math.round(below + (at(Math.ceil(rank)) - below) * (rank % 1));
    });
    return { name, calls: this.count, total_ns: this.totalNs, p25_ns, median_ns, p75_ns, p99_ns };
  }

  histogram(name: string, bins: number): Histogram {
    const [minNs, maxNs] = [Math.max(1, this.minNs), Math.max(1, this.maxNs)];
    const counts = new Array(bins).fill(0);
    const put = (ns: number, count: number): void => {
      const bin = Math.floor((bins * Math.log(ns / minNs)) / Math.log(maxNs / minNs)) || 0;
      counts[Math.min(Math.max(bin, 0), bins - 1)] += count;
    };
    for (const ns of this.values) put(ns, 1);
    for (const [bucket, count] of this.buckets?.entries() ?? []) put(middleOf(bucket), count);
    return { name, minNs, maxNs, counts };
  }

  private addRepeated(ns: number, times: number): void {
    let left = times;
    do this.add(ns);
    while (--left > 0 && !this.buckets);
    if (this.buckets) this.buckets[bucketOf(ns)] += left;
    this.count += left;
  }

  /** Gives the duration of each rank, from 0. */
  private ranked(): (rank: number) => number {
    const { buckets, minNs, maxNs } = this;
    const sorted = Float64Array.from(this.values).sort();
    if (!buckets) return (rank) => sorted[rank];
    return (rank) => {
      let bucket = 0;
      for (let passed = buckets[0]; passed <= rank; passed += buckets[bucket]) bucket++;
      return Math.min(Math.max(middleOf(bucket), minNs), maxNs);
    };
  }

  private useBuckets(): Uint32Array {
    this.buckets = new Uint32Array(BUCKETS);
    for (const ns of this.values) this.buckets[bucketOf(ns)]++;
    this.values = [];
    return this.buckets;
  }
}

/** Durations by name, over all processes. */
export class NamedDurations extends Map<string, Durations> {
  of(name: string): Durations {
    const durations = this.get(name) ?? new Durations();
    this.set(name, durations);
    return durations;
  }

  timings(): Timing[] {
    return longestFirst([...this].flatMap(([name, it]) => (it.count > 0 ? [it.timing(name)] : [])));
  }
}

/** Equal totals go by name, so that the order does not depend on the input's format. */
export function longestFirst<T extends Pick<Timing, 'name' | 'total_ns'>>(timings: T[]): T[] {
  return timings.sort((a, b) => b.total_ns - a.total_ns || (a.name < b.name ? -1 : 1));
}
