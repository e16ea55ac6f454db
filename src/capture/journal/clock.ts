import { TWO_32 } from './layout';

/** 146 years. With any offset added, it still fits the signed 64 bits of the outputs. */
const MAX_UPTIME_NS = 1n << 62n;

/** Turns ticks into nanoseconds after the first anchor, along straight lines between the anchors. */
export class Clock {
  originNs = 0n;
  private originLow = 0;
  private originHigh = 0;
  private originNsLow = 0;
  private originNsHigh = 0;
  private readonly ticks: number[] = [];
  private readonly times: number[] = [];
  /** The line that served last, and nearly always serves next. */
  private readonly line = { from: 0.5, to: 0.5, ticks: 0.5, ns: 0.5, slope: 0.5 };

  /** The time of the last anchor. */
  get latestNs(): number {
    return this.times.at(-1) ?? 0;
  }

  /** Returns false for a time that no machine has been up for. */
  addAnchor(anchor: Buffer): boolean {
    const [low, high, ns] = [anchor.readUInt32LE(0), anchor.readUInt32LE(4), anchor.readBigUInt64LE(8)];
    if (ns >= MAX_UPTIME_NS) return false;
    if (this.ticks.length === 0) {
      [this.originLow, this.originHigh, this.originNs] = [low, high, ns];
      [this.originNsLow, this.originNsHigh] = [anchor.readUInt32LE(8), anchor.readUInt32LE(12)];
    }
    const [ticks, time] = [this.sinceOrigin(low, high), Number(ns - this.originNs)];
    if (ticks <= (this.ticks.at(-1) ?? -1) || time < this.latestNs) return true;
    this.ticks.push(ticks);
    this.times.push(time);
    this.line.to = this.line.from;
    return true;
  }

  /** The ticks in two cells, as a whole number of nanoseconds that is never negative. */
  timeAt(cells: Uint32Array, at: number): number {
    const ticks = this.sinceOrigin(cells[at], cells[at + 1]);
    const { line } = this;
    if (!(ticks >= line.from && ticks < line.to)) this.findLine(ticks);
    return bounded(Math.floor(line.ns + (ticks - line.ticks) * line.slope + 0.5));
  }

  /** The same for two cells that hold `CLOCK_BOOTTIME` nanoseconds. */
  bootTimeAt(cells: Uint32Array, at: number): number {
    return bounded((cells[at + 1] - this.originNsHigh) * TWO_32 + (cells[at] - this.originNsLow));
  }

  private sinceOrigin(low: number, high: number): number {
    return (high - this.originHigh) * TWO_32 + (low - this.originLow);
  }

  /** The first and last lines go on for ever. */
  private findLine(wanted: number): void {
    const { ticks, times, line } = this;
    const last = Math.max(0, ticks.length - 2);
    let low = 0;
    for (let high = last; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (ticks[middle] <= wanted) low = middle;
      else high = middle - 1;
    }
    line.from = low === 0 ? -Infinity : ticks[low];
    line.to = low === last ? Infinity : ticks[low + 1];
    line.ticks = ticks[low] ?? 0;
    line.ns = times[low] ?? 0;
    line.slope = ticks.length < 2 ? 1 : (times[low + 1] - times[low]) / (ticks[low + 1] - ticks[low]);
  }
}

/** Clamps a time, since the program may have overwritten its stamp with anything. */
function bounded(ns: number): number {
  return Math.min(Math.max(ns, 0), Number.MAX_SAFE_INTEGER);
}
