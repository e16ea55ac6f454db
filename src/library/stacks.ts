import { memoized } from '../base/memoized';
import type { Frame, Stacks } from '../model/stacks/stacks';
import type { StackFrame } from './types';

function publicFrame({ kind, function: name, file, line, binary, address, isInlined }: Frame): StackFrame {
  return Object.freeze({
    kind,
    function: name || undefined,
    file: file || undefined,
    line: line || undefined,
    binary: binary?.path,
    buildId: binary?.buildId || undefined,
    address: address === undefined ? undefined : BigInt(address),
    inlined: isInlined ?? false,
  });
}

/** Makes each stack when a record first has it. Records then share it, so it is frozen. */
export function publicStacks(stacks: Stacks): (index: number) => readonly StackFrame[] {
  const frameOf = memoized(publicFrame);
  return memoized((index: number) => Object.freeze(stacks.at(index).map(frameOf)));
}
