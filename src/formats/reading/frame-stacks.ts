// PyTorch's profiler records each Python function as a span of time. The stack of a call is the spans around it.

import { Memo } from '../../base/memo';
import { memoized } from '../../base/memoized';
import type { Batch, Table } from '../../model/batch';
import type { Names } from '../../model/names';
import { DOMAINS, isApiCall, type Operation } from '../../model/operation';
import type { Frame } from '../../model/stacks/stacks';
import type { Process } from '../../model/trace';
import { PagedTable } from '../../store/paged-table';
import { sortBatches } from '../../store/sorter';
import { StackTree } from './stack-tree';

const API_DOMAINS = DOMAINS.filter((domain) => isApiCall({ domain }));
const PYTHON_FUNCTION = /^(.*)\((\d+)\): (.*)$/s;
/** An object's address in a frame's name. It is dropped, since it differs from run to run and from rank to rank. */
const OBJECT_ADDRESS = / at 0x[\da-f]+(?=>$)/i;
const RUNS_BACKWARD = '<built-in method run_backward of ';
const BACKWARD_NODE = 'autograd::engine::evaluate_function: ';
const FIRST_LINES =
  "PyTorch's profiler gives the first line of each function, so a line here stands for its whole function.";

/** A frame that is open on a thread. */
interface Open {
  end: number;
  name: number;
  /** 0 until a call needs it, since most frames lead to no call. */
  stack: number;
}

interface Thread {
  /** Outermost first. Those from `depth` on are kept to be used again. */
  readonly open: Open[];
  depth: number;
  /** Until when it works for another thread's `backward()`, and the stack of that. */
  backwardEnd: number;
  backwardStack: number;
}

type Calls = Pick<
  Batch<'calls'>,
  'length' | 'start' | 'end' | 'correlation' | 'thread' | 'operation' | 'name'
>;

/** Built-in functions and modules, such as `nn.Module: Linear_3`, have only a name. */
function frameNamed(name: string): Frame {
  const [, file = '', line = 0, called = name.replace(OBJECT_ADDRESS, '')] = PYTHON_FUNCTION.exec(name) ?? [];
  return { kind: 'python', function: called, file, line: Number(line) };
}

/** Equal rows keep their order, so a frame lies around a call that has the same times. Old traces count microseconds. */
const OUTER_FIRST = {
  by: ['start', { descending: 'end' }],
  keep: ['correlation', 'thread', 'operation', 'name'],
} as const;

function* framesFirst(read: Process['read']): Generator<Batch<'calls'>> {
  yield* read('calls', ['PYTHON_FRAME']);
  yield* read('calls', ['OPERATOR']);
  yield* read('calls', API_DOMAINS);
}

export class FrameStacks {
  readonly stacks: StackTree = new StackTree([FIRST_LINES]);
  /** By correlation id. */
  private readonly table: PagedTable;
  private readonly isCall: boolean[];
  private readonly isFrame: boolean[];
  private readonly threadOf = memoized(
    (_id: number): Thread => ({
      open: [],
      depth: 0,
      backwardEnd: Number.NEGATIVE_INFINITY,
      backwardStack: 0,
    }),
  );
  private readonly frameIds = new Memo((name) => this.stacks.idOf(frameNamed(this.names.at(name))));
  private readonly runsBackward = new Memo((name) => this.names.at(name).startsWith(RUNS_BACKWARD));
  private readonly isBackwardNode = new Memo((name) => this.names.at(name).startsWith(BACKWARD_NODE));
  /** The calls of `backward()` that may still be waiting for autograd's threads. */
  private backwards: { readonly thread: Thread; readonly end: number; readonly stack: number }[] = [];

  constructor(
    read: Process['read'],
    operations: readonly Operation[],
    private readonly names: Names,
    tmpFolder: string,
  ) {
    this.table = new PagedTable(1, tmpFolder);
    this.isCall = operations.map(isApiCall);
    this.isFrame = operations.map(({ domain }) => domain === 'PYTHON_FRAME');
    for (const rows of sortBatches(framesFirst(read), OUTER_FIRST, tmpFolder)) this.add(rows);
  }

  /** Gives calls their stacks, and GPU work that of its call. */
  complete({ length, correlation, stack }: Batch<Table>): void {
    const { table } = this;
    for (let row = 0; row < length; row++)
      stack[row] = correlation[row] > 0 ? table.cells[table.rowOf(correlation[row])] : 0;
  }

  close(): void {
    this.table.close();
  }

  private add({ length, start, end, correlation, thread: threads, operation, name }: Calls): void {
    const { table } = this;
    for (let row = 0; row < length; row++) {
      const thread = this.threadOf(threads[row]);
      const { open } = thread;
      while (thread.depth > 0 && open[thread.depth - 1].end <= start[row]) thread.depth--;
      if (this.isFrame[operation[row] | 0]) {
        this.enter(thread, name[row], start[row], end[row]);
      } else if (this.isCall[operation[row] | 0]) {
        if (correlation[row] > 0)
          table.cells[table.rowOf(correlation[row])] = this.stackOf(thread, start[row]);
      } else if (thread.depth === 0 && this.isBackwardNode.get(name[row])) {
        this.joinBackward(thread, start[row], end[row]);
      }
    }
  }

  private enter(thread: Thread, name: number, start: number, end: number): void {
    thread.open[thread.depth] ??= { end, name, stack: 0 };
    const frame = thread.open[thread.depth++];
    frame.end = end;
    frame.name = name;
    frame.stack = 0;
    if (!this.runsBackward.get(name)) return;
    this.backwards = this.backwards.filter((it) => it.end > start && it.thread !== thread);
    // A `backward()` within a node, as of a checkpoint, runs on that node's thread.
    if (start >= thread.backwardEnd) this.backwards.push({ thread, end, stack: this.stackOf(thread, start) });
  }

  /** Autograd's threads have no frames of their own. If several threads are in `backward()`, nothing tells which is served. */
  private joinBackward(thread: Thread, start: number, end: number): void {
    const waiting = this.backwards.filter((it) => it.end > start);
    thread.backwardEnd = Math.max(thread.backwardEnd, end);
    thread.backwardStack = waiting.length === 1 ? waiting[0].stack : 0;
  }

  private stackOf({ open, depth, backwardEnd, backwardStack }: Thread, time: number): number {
    let known = depth;
    while (known > 0 && open[known - 1].stack === 0) known--;
    let stack = known > 0 ? open[known - 1].stack : time < backwardEnd ? backwardStack : 0;
    for (; known < depth; known++) {
      stack = this.stacks.below(stack, this.frameIds.get(open[known].name));
      open[known].stack = stack;
    }
    return stack;
  }
}
