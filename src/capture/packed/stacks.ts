// A capture's call stacks. One block lists the frames of all processes, and a stack is the numbers of its frames.
import { memoized, serialOf } from '../../base/memoized';
import { type Binary, CUT_FRAME, type Frame, GRAPH_FRAME, type Stacks } from '../../model/stacks/stacks';
import type { BlockFile, BlockReader, Place } from '../../store/blocks';
import { pageAt } from '../../store/names';
import { cellsIn } from '../journal/layout';
import { listOf, objectOf, oneOf, type Shape, text, tupleOf, whole } from '../shape';
import type { StackContents } from './contents';

/** Small, since readers ask for stacks in any order. */
export const PAGE_STACKS = 64;

const KINDS = ['native', 'inlined', 'python', 'cut', 'graph'] as const;

/** Its kind, the indexes of its function and its file among the texts, its line, its binary's index and its address. */
type StoredFrame = readonly [(typeof KINDS)[number], number, number, number, number | null, number | null];

interface StoredFrames {
  readonly texts: readonly string[];
  readonly binaries: readonly Binary[];
  readonly frames: readonly StoredFrame[];
}

export class StackWriter {
  /** Most frames are known again by their object. Equal ones of other processes are known by their JSON. */
  private readonly numberOf = memoized((frame: Frame) =>
    serialOf(this.frames, JSON.stringify(this.stored(frame))),
  );
  private readonly frames = new Map<string, number>();
  private readonly texts = new Map<string, number>();
  private readonly binaries = new Map<Binary, number>();

  constructor(private readonly file: BlockFile) {}

  add(stacks: Stacks): StackContents {
    const pages: Place[] = [];
    for (let first = 0; first < stacks.length; first += PAGE_STACKS) {
      const length = Math.min(PAGE_STACKS, stacks.length - first);
      pages.push(this.addPage(Array.from({ length }, (_, row) => stacks.at(first + row))));
    }
    return { count: stacks.length, pages, notes: stacks.notes };
  }

  /** The place of the frames, if there are any. */
  finish(): Place | undefined {
    if (this.frames.size === 0) return undefined;
    const stored: StoredFrames = {
      texts: [...this.texts.keys()],
      binaries: [...this.binaries.keys()],
      frames: Array.from(this.frames.keys(), (json) => JSON.parse(json)),
    };
    return this.file.append(Buffer.from(JSON.stringify(stored)));
  }

  private stored({ kind, function: name, file, line, binary, address, isInlined }: Frame): StoredFrame {
    return [
      isInlined ? 'inlined' : kind,
      serialOf(this.texts, name),
      serialOf(this.texts, file),
      line,
      binary ? serialOf(this.binaries, binary) : null,
      address ?? null,
    ];
  }

  private addPage(stacks: readonly (readonly Frame[])[]): Place {
    const cells = new Uint32Array(stacks.reduce((sum, { length }) => sum + 1 + length, 0));
    let at = stacks.length;
    for (const [row, frames] of stacks.entries()) {
      for (const frame of frames) cells[at++] = this.numberOf(frame);
      cells[row] = at - stacks.length;
    }
    return this.file.append(new Uint8Array(cells.buffer));
  }
}

/** Undefined if the JSON makes no sense. */
export function framesIn(json: unknown): Frame[] | undefined {
  const hasLists = objectOf<StoredFrames>({
    texts: listOf(text),
    binaries: listOf(objectOf<Binary>({ path: text, buildId: text })),
    frames: Array.isArray,
  });
  if (!hasLists(json)) return undefined;
  const { texts, binaries, frames } = json as StoredFrames;
  const orNull =
    (shape: Shape): Shape =>
    (value) =>
      value === null || shape(value);
  const [aText, aBinary] = [whole(texts.length - 1), orNull(whole(binaries.length - 1))];
  if (!frames.every(tupleOf(oneOf(KINDS), aText, aText, whole(), aBinary, orNull(whole())))) return undefined;
  return frames.map(([kind, name, file, line, binary, address]): Frame => {
    if (kind === 'cut' || kind === 'graph') return kind === 'cut' ? CUT_FRAME : GRAPH_FRAME;
    const place = { function: texts[name], file: texts[file], line };
    if (kind === 'python') return { kind, ...place };
    const ofBinary = binary === null ? {} : { binary: binaries[binary], isInlined: kind === 'inlined' };
    return { kind: 'native', ...place, address: address ?? undefined, ...ofBinary };
  });
}

/** The stacks of a page that is missing are empty. `frames` is called only once a stack is asked for. */
export function storedStacks(
  reader: BlockReader,
  { count, notes }: StackContents,
  pages: readonly (Place | undefined)[],
  frames: () => readonly Frame[],
): Stacks {
  function at(index: number): Frame[] {
    const row = index % PAGE_STACKS;
    const place = index < count && pages[(index - row) / PAGE_STACKS];
    if (!place) return [];
    const cells = cellsIn(pageAt(reader, place));
    const rows = Math.min(PAGE_STACKS, count - (index - row));
    const end = rows + cells[row];
    if (!(end <= cells.length)) throw reader.damaged();
    const all = frames();
    const stack: Frame[] = [];
    for (let cell = rows + (row && cells[row - 1]); cell < end; cell++) {
      if (cells[cell] >= all.length) throw reader.damaged();
      stack.push(all[cells[cell]]);
    }
    return stack;
  }
  return { length: count, notes, at };
}
