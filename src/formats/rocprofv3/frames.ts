// A frame as JSON and rocpd spell it: the `program_counter` that ROCm's readers know, and our own keys beside it.
import type { Frame } from '../../model/stacks/stacks';
import type { JsonObject } from './json-text';
import { bigintIn, type Loose, numberIn, textIn } from './loose';

const KINDS: readonly Frame['kind'][] = ['native', 'python', 'cut', 'graph'];

/** What is not known is left out. */
export function programCounterObject({ function: name, file, line }: Frame): JsonObject {
  return {
    ...(name && { function: name }),
    ...(file && { filename: file }),
    ...(line && { line_number: line }),
  };
}

export function frameObject(frame: Frame): JsonObject {
  const { kind, binary, address, isInlined } = frame;
  return {
    program_counter: programCounterObject(frame),
    kind,
    ...(binary && { binary: binary.path }),
    ...(binary?.buildId && { build_id: binary.buildId }),
    ...(address && { address: `0x${address.toString(16)}` }),
    ...(isInlined && { inlined: true }),
  };
}

export function readFrame(it: Loose): Frame {
  const [path, address] = [textIn(it?.binary), bigintIn(it?.address)];
  return {
    kind: KINDS.find((kind) => kind === textIn(it?.kind)) ?? 'native',
    function: textIn(it?.program_counter?.function),
    file: textIn(it?.program_counter?.filename),
    line: numberIn(it?.program_counter?.line_number) || 0,
    ...(path && { binary: { path, buildId: textIn(it?.build_id) } }),
    ...(address !== undefined && { address: Number(address) }),
    ...(it?.inlined && { isInlined: true }),
  };
}
