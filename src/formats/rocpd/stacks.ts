// ROCm's schema keeps a whole stack as text in each event, which would be gigabytes for a long run. So only the first
// events have theirs. Later ones name a row of `rocpd_string`, and the view `rocpd_event` puts that in its place.
import { Memo } from '../../base/memo';
import { memoized } from '../../base/memoized';
import { ownFrame } from '../../model/stacks/own-code';
import type { Stacks } from '../../model/stacks/stacks';
import { StackTree } from '../reading/stack-tree';
import { frameObject, programCounterObject, readFrame } from '../rocprofv3/frames';
import { listIn, numberIn, parseOrNothing, textIn } from '../rocprofv3/loose';
import type { RocpdDatabase } from './database';
import type { References } from './references';
import type { Tables } from './tables';

/** The most bytes of stacks that stand in the events themselves, for a whole file. */
export const MOST_INLINE_BYTES: number = 4 << 20;
/** The row of `rocpd_metadata` that a process with stacks has. It holds their notes. */
const TAG = 'call_stacks';
const NOTHING = '{}';

/** A process's events, with every stack whole. */
export const eventsWithStacks = (suffix: string): string =>
  `SELECT id, guid, category_id, stack_id, parent_stack_id, correlation_id, ifnull((SELECT s.string FROM rocpd_string${suffix} s WHERE s.id = json_extract(e.call_stack, '$.string_id')), call_stack) AS call_stack, line_info, extdata FROM rocpd_event${suffix} e`;

/** The columns `call_stack` and `line_info` of a process's events. */
export class StackColumns {
  private readonly wholeTexts = new Memo((stack) => this.textOf(stack));
  private readonly shortTexts = new Memo(
    (stack) => `{"string_id":${this.references.string(this.textOf(stack))}}`,
  );
  private readonly lines = new Memo((stack) => {
    const frame = ownFrame(this.stacks.at(stack));
    return frame ? JSON.stringify({ entries: [{ program_counter: programCounterObject(frame) }] }) : NOTHING;
  });

  constructor(
    database: RocpdDatabase,
    private readonly references: References,
    private readonly stacks: Stacks,
    private inlineBytes: number,
  ) {
    database.add('metadata', { tag: TAG, value: JSON.stringify({ notes: stacks.notes }) });
  }

  callStack(stack: number): string {
    if (!stack) return NOTHING;
    if (this.inlineBytes <= 0) return this.shortTexts.get(stack);
    const text = this.wholeTexts.get(stack);
    this.inlineBytes -= text.length;
    return text;
  }

  lineInfo(stack: number): string {
    return stack ? this.lines.get(stack) : NOTHING;
  }

  /** ROCm's readers expect the innermost frame first. */
  private textOf(stack: number): string {
    const frames = this.stacks.at(stack).map(frameObject).reverse();
    return frames.length > 0 ? JSON.stringify({ frames }) : NOTHING;
  }
}

export interface StoredStacks {
  readonly stacks: Stacks;
  /** Of an event's `call_stack`, as it is stored. */
  indexOf(text: unknown): number;
}

/** Undefined for a process without stacks. */
export function readStacks(tables: Tables): StoredStacks | undefined {
  const [row] = tables.all('SELECT value FROM {metadata} WHERE tag = ?', TAG);
  if (!row) return undefined;
  const stacks = new StackTree(listIn(parseOrNothing(row.value)?.notes).map(textIn));
  const storedText = tables.lookUp('SELECT string FROM {string} WHERE id = ?', (text) => indexOfWhole(text));
  const indexOfWhole = (text: unknown): number =>
    listIn(parseOrNothing(text)?.frames).reduceRight(
      (caller, frame) => stacks.below(caller, stacks.idOf(readFrame(frame))),
      0,
    );
  const indexOf = memoized((text: unknown) => {
    const id = numberIn(parseOrNothing(text)?.string_id);
    return id >= 0 ? storedText(id) : indexOfWhole(text);
  });
  return { stacks, indexOf };
}
