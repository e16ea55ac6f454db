// Which lines' collectives and copies ran with no compute beside them.
import { overlapOf } from '../gpu/gpu-time';
import { Busy } from '../gpu/parts';
import type { Span } from '../steps/steady';
import { type Site, Stakes } from './sites';

interface Piece {
  readonly part: Busy;
  readonly site: Site;
  readonly start: number;
  readonly end: number;
}

/** The exposed time of one process in its steady state. Work must be added in the order of its start. */
export class Exposure {
  readonly collectives = new Stakes();
  readonly copies = new Stakes();
  /** By GPU. Compute that is still to come may hide some of an `open` piece. */
  private readonly gpus: { computesUntil: number; open: Piece[] }[] = [];

  constructor(private readonly steady: Span) {}

  add(gpu: number, part: Busy, start: number, end: number, site: Site | undefined): void {
    this.gpus[gpu] ??= { computesUntil: this.steady.fromNs, open: [] };
    const state = this.gpus[gpu];
    const [from, to] = [Math.max(start, state.computesUntil), Math.min(end, this.steady.toNs)];
    if (to <= from) return;
    if (state.open.length > 0) state.open = state.open.filter((piece) => piece.end > start);
    if (part === Busy.Compute) {
      for (const piece of state.open)
        this.stakesOf(piece.part).add(piece.site, -Math.max(0, overlapOf(piece.start, piece.end, from, to)));
      state.computesUntil = to;
    } else if (site) {
      this.stakesOf(part).add(site, to - from);
      state.open.push({ part, site, start: from, end: to });
    }
  }

  private stakesOf(part: Busy): Stakes {
    return part === Busy.Copies ? this.copies : this.collectives;
  }
}
