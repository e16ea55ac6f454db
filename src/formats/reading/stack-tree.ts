import { Memo } from '../../base/memo';
import { entryOf } from '../../base/memoized';
import type { Frame, Stacks } from '../../model/stacks/stacks';

/** The stacks that a reader finds. Each is a frame below another stack, so what they share is held once. */
export class StackTree implements Stacks {
  private readonly frames: Frame[] = [];
  private readonly frameIds = new Map<string, number>();
  private readonly nodes = new Memo((caller, frame) => ({ caller, frame }));

  constructor(readonly notes: readonly string[]) {}

  get length(): number {
    return this.nodes.values.length + 1;
  }

  at(index: number): Frame[] {
    const { values } = this.nodes;
    const frames: Frame[] = [];
    for (let node = values[index - 1]; node; node = values[node.caller - 1])
      frames.push(this.frames[node.frame]);
    return frames.reverse();
  }

  /** Equal frames get the same id. */
  idOf(frame: Frame): number {
    return entryOf(this.frameIds, JSON.stringify(frame), () => this.frames.push(frame) - 1);
  }

  /** The stack in which the stack `caller`, or none, goes on to a frame. */
  below(caller: number, frameId: number): number {
    return this.nodes.indexOf(caller, frameId) + 1;
  }
}
