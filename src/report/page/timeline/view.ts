const LEAST_SPAN_NS = 20;

/** The stretch of an excerpt that is in sight. It never leaves the excerpt. */
export class View {
  fromNs: number;
  spanNs: number;

  constructor(private readonly whole: { readonly fromNs: number; readonly toNs: number }) {
    this.fromNs = whole.fromNs;
    this.spanNs = this.wholeNs;
  }

  private get wholeNs(): number {
    return Math.max(LEAST_SPAN_NS, this.whole.toNs - this.whole.fromNs);
  }

  get isWhole(): boolean {
    return this.spanNs >= this.wholeNs;
  }

  /** The time at `share` of the width. */
  at(share: number): number {
    return this.fromNs + share * this.spanNs;
  }

  show(fromNs: number, spanNs: number): void {
    const first = this.whole.fromNs;
    this.spanNs = this.allowed(spanNs);
    this.fromNs = Math.max(first, Math.min(fromNs, first + this.wholeNs - this.spanNs));
  }

  /** What lies at `share` of the width stays there. */
  zoom(factor: number, share = 0.5): void {
    const spanNs = this.allowed(this.spanNs / factor);
    this.show(this.at(share) - share * spanNs, spanNs);
  }

  pan(share: number): void {
    this.show(this.at(share), this.spanNs);
  }

  reset(): void {
    this.show(this.whole.fromNs, this.wholeNs);
  }

  private allowed(spanNs: number): number {
    return Math.max(LEAST_SPAN_NS, Math.min(spanNs, this.wholeNs));
  }
}
