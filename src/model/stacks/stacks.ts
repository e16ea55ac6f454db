import { basename } from 'node:path';

/** A program or shared library that had code on a stack. */
export interface Binary {
  readonly path: string;
  /** In hexadecimal. Empty if it has none. */
  readonly buildId: string;
}

/** One function's place in a call stack. What is not known is empty, or 0. */
export interface Frame {
  /** `cut` stands for the outer frames of a stack that could not be walked, and `graph` parts a launch from a capture. */
  readonly kind: 'native' | 'python' | 'cut' | 'graph';
  /** Demangled. */
  readonly function: string;
  readonly file: string;
  readonly line: number;
  readonly binary?: Binary;
  /** Of the call, as the binary's symbols count; without a binary, in the process. */
  readonly address?: number;
  /** Whether the compiler put its code into that of the frame before. */
  readonly isInlined?: boolean;
}

/** The distinct call stacks of a process. A row's `stack` is an index here, and 0 or NaN means none. */
export interface Stacks {
  readonly length: number;
  /** Outermost frame first, or empty if there is no such stack. Stacks share the objects of their common frames. */
  at(index: number): readonly Frame[];
  /** Why frames, files or lines are missing: a sentence each, with the cure if there is one. */
  readonly notes: readonly string[];
}

export const CUT_FRAME: Frame = { kind: 'cut', function: '[cut]', file: '', line: 0 };
export const GRAPH_FRAME: Frame = { kind: 'graph', function: '[graph]', file: '', line: 0 };

/** `function (file:line)`. A frame without a line names its binary, and one without a function its address. */
export function frameText({ function: name, file, line, binary, address = 0 }: Frame): string {
  const place = file ? `${file}:${line}` : binary && basename(binary.path);
  const subject = name || `0x${address.toString(16)}`;
  return place ? `${subject} (${place})` : subject;
}
