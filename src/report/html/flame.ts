// The flame graph's tree, within a bound on its boxes and their names. page/flame draws it.

import { shortName } from '../../analysis/kernels/short-names';
import { lineOf } from '../../analysis/lines/sites';
import type { StackWork } from '../../analysis/lines/stack-time';
import { groupBy } from '../../base/group-by';
import { memoized } from '../../base/memoized';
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

interface Path {
  /** Outermost first, and the kernel last. */
  readonly steps: readonly Step[];
  readonly work: StackWork;
}

/** Paths that agree in their first `depth` steps and one more. */
interface Branch {
  /** An index into the boxes, or -1. */
  readonly parent: number;
  readonly depth: number;
  readonly paths: readonly Path[];
  readonly ns: number;
}

const NO_STACK: Step = { kind: 'mark', texts: () => ['[no stack]', '[no stack]'] };

function pathsOf(works: readonly StackWork[]): Path[] {
  const steps = new Map<string, Step>();
  const ofFrame = memoized((frame: Frame): Step => {
    const whole = frameText(frame);
    const isMark = frame.kind === 'cut' || frame.kind === 'graph';
    const step = steps.get(whole) ?? {
      kind: isMark ? 'mark' : frame.function || frame.file ? 'frame' : 'library',
      author: authorOf(frame),
      texts: () => [lineText(lineOf(frame)), whole],
    };
    steps.set(whole, step);
    return step;
  });
  const ofKernel = memoized(
    (name: string): Step => ({ kind: 'compute', texts: () => [shortName(name), name] }),
  );
  const ofCopies = memoized((name: string): Step => ({ kind: 'copies', texts: () => [name, name] }));
  return works.map((work) => {
    const { subject, stack, launched } = work;
    const outer = (subject.process.stacks?.at(stack) ?? []).map((frame) => ofFrame(frame));
    const last = (launched.isCopy ? ofCopies : ofKernel)(launched.name);
    return { steps: [...(outer.length > 0 ? outer : [NO_STACK]), last], work };
  });
}

function branchesOf(paths: readonly Path[], parent: number, depth: number): Branch[] {
  const deeper = paths.filter(({ steps }) => depth < steps.length);
  return Array.from(groupBy(deeper, ({ steps }) => steps[depth]).values(), (paths) => ({
    parent,
    depth,
    paths,
    ns: paths.reduce((sum, { work }) => sum + work.ns, 0),
  }));
}

/** Takes the widest boxes first, so that those left out are the narrowest. */
export function flameOf(works: readonly StackWork[]): PlottedFlame {
  const paths = pathsOf(works.filter(({ ns }) => ns > 0));
  // A program that is installed whole has no frame of the user's, and then its own stand out.
  let ownAuthor = Author.Framework;
  for (const { steps } of paths)
    for (const { kind, author = 0 } of steps) if (kind === 'frame' && author > ownAuthor) ownAuthor = author;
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
  let waiting = branchesOf(paths, -1, 0);
  const ns = waiting.reduce((sum, it) => sum + it.ns, 0);
  for (let leastNs = ns; waiting.length > 0 && hasRoom(); leastNs /= 2) {
    const narrower: Branch[] = [];
    for (let branch = waiting.pop(); branch; branch = waiting.pop()) {
      if (branch.ns < leastNs || !hasRoom()) {
        narrower.push(branch);
        continue;
      }
      const { parent, depth, paths } = branch;
      const launches = paths.reduce((sum, { work }) => sum + work.count, 0);
      const box = boxes.push([parent, labelOf(paths[0].steps[depth]), branch.ns, launches]) - 1;
      for (const inner of branchesOf(paths, box, depth + 1)) waiting.push(inner);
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
