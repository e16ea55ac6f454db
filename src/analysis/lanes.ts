/** What a lane may hold at once: spans inside one another (calls and ranges), or only one (GPU work). */
export type Overlap = 'nested' | 'none';

/** Told of a span's end, with the `tag` that it was placed with. */
export type OnEnd = (lane: number, end: number, tag: number) => void;

/** The open spans of one lane, outermost first, as pairs of end and tag. */
interface Stack {
  cells: Float64Array;
  used: number;
}

/**
 * Places spans, given in the order `BY_START`, each on the first lane where it fits, so that none
 * has to be cut or moved. A span may begin just as another ends. Only open spans take memory.
 */
export class Lanes {
  private readonly stacks: Stack[] = [];
  private readonly nests: boolean;

  constructor(
    overlap: Overlap,
    private readonly onEnd: OnEnd,
  ) {
    this.nests = overlap === 'nested';
  }

  /**
   * Returns the span's lane, from 0; a new lane takes the next number. Every span of that lane that ends
   * by `start` has then been told to `onEnd`, innermost first, so each lane's events come in order.
   */
  place(start: number, end: number, tag = 0): number {
    for (let lane = 0; ; lane++) {
      if (lane === this.stacks.length) this.stacks.push({ cells: new Float64Array(8), used: 0 });
      const stack = this.stacks[lane];
      this.endBy(start, stack, lane);
      const { used } = stack;
      if (used > 0 && !(this.nests && end <= stack.cells[used - 2])) continue;
      if (used === stack.cells.length) grow(stack);
      stack.cells[used] = end;
      stack.cells[used + 1] = tag;
      stack.used = used + 2;
      return lane;
    }
  }

  /** Ends every span that is still open. */
  finish(): void {
    for (const [lane, stack] of this.stacks.entries()) this.endBy(Number.POSITIVE_INFINITY, stack, lane);
  }

  private endBy(time: number, stack: Stack, lane: number): void {
    const { cells } = stack;
    while (stack.used > 0 && cells[stack.used - 2] <= time) {
      stack.used -= 2;
      this.onEnd(lane, cells[stack.used], cells[stack.used + 1]);
    }
  }
}

function grow(stack: Stack): void {
  const cells = new Float64Array(2 * stack.cells.length);
  cells.set(stack.cells);
  stack.cells = cells;
}
