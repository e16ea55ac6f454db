import { Durations, largestFirst } from './durations';
import type { CopyTiming } from './report';

export class CopyTally {
  readonly durations = new Durations();
  /** NaN if any copy's are unknown. */
  private bytes = 0;

  add(ns: number, bytes: number): void {
    this.durations.add(ns);
    this.bytes += bytes;
  }

  timing(name: string): CopyTiming {
    const { bytes, durations } = this;
    const rate = Math.round((1e9 * bytes) / durations.totalNs);
    return {
      ...durations.timing(name),
      bytes: Number.isNaN(bytes) ? null : bytes,
      bytes_per_second: Number.isFinite(rate) ? rate : null,
    };
  }
}

/** By direction, over all processes. */
export class CopyTallies extends Map<string, CopyTally> {
  of(direction: string): CopyTally {
    let tally = this.get(direction);
    if (!tally) {
      tally = new CopyTally();
      this.set(direction, tally);
    }
    return tally;
  }

  timings(): CopyTiming[] {
    return largestFirst(Array.from(this, ([direction, tally]) => tally.timing(direction)));
  }
}
