// `call_stacks` follows the records, and holds the stacks that they named.
import { Memo } from '../../base/memo';
import { memoized } from '../../base/memoized';
import type { Frame, Stacks } from '../../model/stacks/stacks';
import type { JsonSource } from '../reading/json/json-source';
import { frameObject, readFrame } from '../rocprofv3/frames';
import { type Loose, listIn, numberIn, textIn } from '../rocprofv3/loose';
import { array, type Lazy, object } from './stream';

export class CallStacks {
  /** Indexes into `stacks`, in the order of their ids. */
  private readonly used = new Memo((stack) => stack);

  constructor(private readonly stacks: Stacks) {
    this.idOf(0);
  }

  /** 0 stays 0: none. */
  idOf(stack: number): number {
    return this.used.indexOf(stack || 0);
  }

  /** To be written after the records. */
  member(): Lazy {
    const frames: Frame[] = [];
    const indexOf = memoized((frame: Frame) => frames.push(frame) - 1);
    return object({
      stacks: array(this.used.values, (stack) => this.stacks.at(stack).map(indexOf)),
      frames: array(frames, frameObject),
      notes: this.stacks.notes,
    });
  }
}

export async function readCallStacks(source: JsonSource): Promise<Stacks> {
  const lists = new Map<string, Loose[]>();
  for await (const key of source.members()) lists.set(key, await source.list());
  const frames = listIn(lists.get('frames')).map(readFrame);
  const stacks = listIn(lists.get('stacks'));
  return {
    length: stacks.length,
    at: (index) => listIn(stacks[index]).flatMap((frame) => frames[numberIn(frame)] ?? []),
    notes: listIn(lists.get('notes')).map(textIn),
  };
}
