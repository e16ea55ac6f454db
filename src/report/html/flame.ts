// The flame graph's tree, within a bound on its boxes and their names. page/flame draws it.

import { shortName } from '../../analysis/kernels/short-names';
import { lineOf } from '../../analysis/lines/sites';
import type { StackWork } from '../../analysis/lines/stack-time';
import { groupBy } from '../../base/group-by';
import { entryOf, memoized } from '../../base/memoized';
import { brief } from '../../base/text/shorten-names';
import { timeText } from '../../base/text/units';
import { Author, authorOf } from '../../model/stacks/own-code';
import { type Frame, frameText } from '../../model/stacks/stacks';
import { lineText } from '../lines';
import type { FlameBox, FlameKind, FlameLabel, PlottedFlame } from '../page/data';
import { Budget } from './budget';
import { chart, hint, inertJson, section, visible } from './markup';

const MOST_BOXES = 20_000;
const LABEL_BYTES = 500_000;
const LONGEST_NAME = 400;

/** A frame or kernel, which all stacks and processes share. */
interface Step {
  readonly kind: FlameKind | 'frame';
  readonly author?: Author;
  texts(): readonly [short: string, whole: string];
}

/** Where `Paths.ids` has the steps of some work: outermost first, and the kernel last. */
interface Path {
  readonly at: number;
  readonly length: number;
  readonly work: StackWork;
}

/** Paths that agree in their first `depth` steps and one more. */
interface Branch {
  /** An index into the boxes, or -1. */
  readonly parent: number;
  readonly depth: number;
  readonly paths: readonly Path[];
  readonly ns: number;
  readonly launches: number;
}

/** A trace may have millions of steps on its paths, so they are kept as numbers. */
class Paths {
  readonly all: readonly Path[];
  /** The distinct ones. */
  readonly steps: Step[] = [];
  /** Indexes into `steps`. */
  private ids = new Int32Array(0);
  private used = 0;

  constructor(works: readonly StackWork[]) {
    const idOf = (step: Step): number => this.steps.push(step) - 1;
    const byText = new Map<string, number>();
    const ofFrame = memoized((frame: Frame) =>
      entryOf(byText, frameText(frame), (whole) => idOf(stepOf(frame, whole))),
    );
    const ofKernel = memoized((name: string) =>
      idOf({ kind: 'compute', texts: () => [shortName(name), name] }),
    );
    const ofCopies = memoized((name: string) => idOf({ kind: 'copies', texts: () => [name, name] }));
    const noStack = idOf({ kind: 'mark', texts: () => ['[no stack]', '[no stack]'] });
    this.all = works.map((work) => {
      const { subject, stack, launched } = work;
      const at = this.used;
      for (const frame of subject.process.stacks?.at(stack) ?? []) this.add(ofFrame(frame));
      if (this.used === at) this.add(noStack);
      this.add((launched.isCopy ? ofCopies : ofKernel)(launched.name));
      return { at, length: this.used - at, work };
    });
  }

  /** Undefined past the path's end. */
  stepAt({ at, length }: Path, depth: number): Step | undefined {
    return depth < length ? this.steps[this.ids[at + depth]] : undefined;
  }

  /** The branches below one, whose box is `parent`. */
  below(branch: Branch, parent: number): Branch[] {
    const { paths } = branch;
    const depth = branch.depth + 1;
    const first = paths[0] && this.stepAt(paths[0], depth);
    // Most frames have one callee.
    if (first && paths.every((path) => this.stepAt(path, depth) === first))
      return [{ ...branch, parent, depth }];
    const groups = groupBy(paths, (path) => this.stepAt(path, depth));
    groups.delete(undefined);
    return Array.from(groups.values(), (paths) => branchOf(paths, parent, depth));
  }

  private add(id: number): void {
    if (this.used === this.ids.length) {
      const larger = new Int32Array(Math.max(1024, 2 * this.used));
      larger.set(this.ids);
      this.ids = larger;
    }
    this.ids[this.used++] = id;
  }
}

function stepOf(frame: Frame, whole: string): Step {
  const isMark = frame.kind === 'cut' || frame.kind === 'graph';
  return {
    kind: isMark ? 'mark' : frame.function || frame.file ? 'frame' : 'library',
    author: authorOf(frame),
    texts: () => [lineText(lineOf(frame)), whole],
  };
}

const branchOf = (paths: readonly Path[], parent: number, depth: number): Branch => ({
  parent,
  depth,
  paths,
  ns: paths.reduce((sum, { work }) => sum + work.ns, 0),
  launches: paths.reduce((sum, { work }) => sum + work.count, 0),
});

/** Takes the widest boxes first, so that those left out are the narrowest. */
export function flameOf(works: readonly StackWork[]): PlottedFlame {
  const paths = new Paths(works.filter(({ ns }) => ns > 0));
  // A program that is installed whole has no frame of the user's, and then its own stand out.
  let ownAuthor = Author.Framework;
  for (const { kind, author = 0 } of paths.steps)
    if (kind === 'frame' && author > ownAuthor) ownAuthor = author;
  const [labels, boxes, budget] = [[] as FlameLabel[], [] as FlameBox[], new Budget(LABEL_BYTES)];
  const labelOf = memoized(({ kind, author, texts }: Step): number => {
    const [short, whole] = texts().map((text) => visible(budget.fit(brief(text, LONGEST_NAME))));
    const label: FlameLabel = [
      kind === 'frame' ? (author === ownAuthor ? 'own' : 'library') : kind,
      short,
      whole,
    ];
    budget.spend(inertJson(label));
    return labels.push(label) - 1;
  });
  const hasRoom = (): boolean => boxes.length < MOST_BOXES && !budget.isSpent;
  let waiting = paths.below(branchOf(paths.all, -1, -1), -1);
  const ns = waiting.reduce((sum, it) => sum + it.ns, 0);
  for (let leastNs = ns; waiting.length > 0 && hasRoom(); leastNs /= 2) {
    const narrower: Branch[] = [];
    for (let branch = waiting.pop(); branch; branch = waiting.pop()) {
      if (branch.ns < leastNs || !hasRoom()) {
        narrower.push(branch);
        continue;
      }
      const step = paths.stepAt(branch.paths[0], branch.depth) as Step;
      const box = boxes.push([branch.parent, labelOf(step), branch.ns, branch.launches]) - 1;
      for (const inner of paths.below(branch, box)) waiting.push(inner);
    }
    waiting = narrower;
  }
  const launches = works.reduce((sum, { count }) => sum + count, 0);
  return { ns, launches, labels, boxes, leftOutNs: waiting.reduce((most, it) => Math.max(most, it.ns), 0) };
}

export function flameSection(works: readonly StackWork[] = []): string {
  const flame = flameOf(works);
  if (flame.ns === 0) return '';
  const leftOut =
    flame.leftOutNs > 0 ? ` Some boxes of up to ${timeText(flame.leftOutNs)} are left out.` : '';
  const note = `A box is as wide as the GPU time of all that it launched, and its callees hang below it. Click one to zoom.${leftOut}`;
  return section('GPU time by call stack', chart('flame', flame) + hint(note));
}
