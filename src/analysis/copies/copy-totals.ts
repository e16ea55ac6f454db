import type { CopyTiming } from '../figures';
import { Durations, longestFirst } from '../totals/durations';

/** `host to device` for the operation `MEMORY_COPY_HOST_TO_DEVICE`. */
export const directionNamed = (operation: string): string =>
  operation
    .replace(/^MEMORY_COPY_/, '')
    .replaceAll('_', ' ')
    .toLowerCase();

export class CopyTotals {
  readonly durations = new Durations();
  /** NaN if the size of any copy is unknown. */
  private bytes = 0;

  add(ns: number, bytes: number): void {
    this.durations.add(ns);
    this.bytes += bytes;
  }

  merge(other: CopyTotals): void {
    this.durations.merge(other.durations);
    this.bytes += other.bytes;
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
export class CopiesByDirection extends Map<string, CopyTotals> {
  of(direction: string): CopyTotals {
    let totals = this.get(direction);
    if (!totals) {
      totals = new CopyTotals();
      this.set(direction, totals);
    }
    return totals;
  }

  merge(other: CopiesByDirection): void {
    for (const [direction, totals] of other) this.of(direction).merge(totals);
  }

  timings(): CopyTiming[] {
    return longestFirst(Array.from(this, ([direction, totals]) => totals.timing(direction)));
  }
}
