// The flame graph's boxes as a tree.
import type { FlameLabel, PlottedFlame } from '../data';

export interface Box {
  readonly label: FlameLabel;
  readonly parent?: Box;
  readonly children: Map<FlameLabel, Box>;
  ns: number;
  launches: number;
}

const ALL: FlameLabel = ['mark', 'All GPU work', 'All GPU work'];

/**
 * With `folds`, libraries' frames are left out. What they called hangs from the frame above, merged with equal boxes
 * there.
 */
export function treeOf({ ns, launches, labels, boxes }: PlottedFlame, folds: boolean): Box {
  const root: Box = { label: ALL, children: new Map(), ns, launches };
  const made: Box[] = [];
  for (const [parentIndex, labelIndex, ns, launches] of boxes) {
    const [parent, label] = [made[parentIndex] ?? root, labels[labelIndex]];
    if (folds && label[0] === 'library') {
      made.push(parent);
      continue;
    }
    const box = parent.children.get(label) ?? { label, parent, children: new Map(), ns: 0, launches: 0 };
    box.ns += ns;
    box.launches += launches;
    parent.children.set(label, box);
    made.push(box);
  }
  return root;
}

/** The time of the boxes that match. That of one below another counts once. */
export function timeOf(root: Box, matches: (box: Box) => boolean): number {
  let ns = 0;
  const waiting = [...root.children.values()];
  for (const box of waiting) {
    if (matches(box)) ns += box.ns;
    else for (const child of box.children.values()) waiting.push(child);
  }
  return ns;
}
