// Folded stacks, the text that flame graphs are made of: the frames with `;` between them, a space and a number.
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { Memo } from '../../base/memo';
import { memoized } from '../../base/memoized';
import { type Frame, frameText } from '../../model/stacks/stacks';
import type { Process } from '../../model/trace';
import { alone, type MergeWriter, type Writer } from '../output-options';

const LINE_BREAKS = /[\p{Cc}\u2028\u2029]/gu;
/** flamegraph.pl would take the number for a second count. */
const SPACE_BEFORE_LAST_NUMBER = /\s(?=\d+(?:\.\d*)?$)/;

/** A frame or a kernel, below its callers. Stacks that read the same meet in one, whatever their addresses. */
interface Node {
  ns?: number;
  below?: Map<string, Node>;
}

const fieldOf = (name: string): string => name.replaceAll(';', ':').replace(LINE_BREAKS, ' ').trim() || '?';

function childOf(node: Node, field: string): Node {
  node.below ??= new Map();
  const child = node.below.get(field) ?? {};
  node.below.set(field, child);
  return child;
}

function addKernels(root: Node, { stacks, names, read }: Process): void {
  const fieldOfFrame = memoized((frame: Frame) => fieldOf(frameText(frame)));
  const callerOf = memoized((stack: number) =>
    (stacks?.at(stack) ?? []).map(fieldOfFrame).reduce(childOf, root),
  );
  const kernels = new Memo((stack, name) =>
    childOf(callerOf(stack), fieldOf(names.at(name)).replace(SPACE_BEFORE_LAST_NUMBER, '_')),
  );
  for (const { length, stack, name, start, end } of read('dispatches')) {
    for (let row = 0; row < length; row++) {
      const kernel = kernels.get(stack[row] || 0, name[row]);
      kernel.ns = (kernel.ns ?? 0) + (end[row] - start[row]);
    }
  }
}

/** In the order of their fields. It does not recurse, since a stack may be deeper than ours. */
function writeLines(out: ByteWriter, root: Node): void {
  const waiting: [path: string, node: Node][] = [['', root]];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const [path, { ns, below }] = next;
    if (ns !== undefined) out.text(`${path} ${ns}\n`);
    for (const [field, node] of [...(below ?? [])].sort(([a], [b]) => (a < b ? 1 : -1)))
      waiting.push([path ? `${path};${field}` : field, node]);
  }
}

/** Writes `results.folded`, if there are kernels. */
export const mergeFolded: MergeWriter = (members, files) => {
  const root: Node = {};
  for (const { process } of members) addKernels(root, process);
  if (root.below) files.write('results.folded', (out) => writeLines(out, root));
};

export const writeFolded: Writer = alone(mergeFolded);
