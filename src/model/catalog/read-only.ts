// The operations that only other tools' traces have. The tracer knows none of them, so they are not in the catalog.
//
// Operators, collectives, frames and CUDA's calls are rows of `calls`, each with a correlation id that no other row
// of its process has. GPU work has the id of the call that launched it. `ancestor` leads from that call to the
// operators and ranges around it, and so from a kernel to its collective. Frames straddle the ends of ranges, so they
// nest only in each other.
import type { Domain, Operation, Parameter, ValueType } from '../operation';

const VOID: ValueType = { name: 'void', kind: 'void', bytes: 0 };

const text = (name: string): Parameter => ({ name, type: { name: 'const char*', kind: 'text', bytes: 8 } });
const count = (name: string): Parameter => ({ name, type: { name: 'size_t', kind: 'unsigned', bytes: 8 } });

function operation(domain: Domain, name: string, index: number, parameters: Parameter[] = []): Operation {
  return { name, domain, kind: domain, index, returns: VOID, parameters };
}

/** Shapes and types are JSON without spaces, as in `[[8,12],[]]` and `["float","Scalar"]`, or empty if not recorded. */
const OPERATOR_PARAMETERS = ['name', 'input_shapes', 'input_types'].map(text);

/** One of a framework's, such as `aten::mm`. */
export const OPERATOR = operation('OPERATOR', 'operator', 0, OPERATOR_PARAMETERS);

/**
 * An operator that communicates: PyTorch's `record_param_comms`. `collective` is such as `allreduce`, and `bytes` is
 * the larger of what a rank gives and gets. `group` is the process group's name. What is not known is 0 or empty.
 */
export const COLLECTIVE = operation('OPERATOR', 'collective', 1, [
  ...OPERATOR_PARAMETERS,
  ...[text('collective'), count('bytes'), text('group'), count('group_size'), text('group_ranks')],
]);

/** Its name is as PyTorch spells it: `train.py(184): main`. */
export const PYTHON_FRAME = operation('PYTHON_FRAME', 'frame', 0, [text('name')]);

/** A row of `copies` whose `size` is the bytes that were set. Its `sourceAgent` is its `agent`. */
export const FILL = operation('MEMORY_COPY', 'MEMORY_COPY_FILL', 5);

export const READ_ONLY_OPERATIONS: readonly Operation[] = [OPERATOR, COLLECTIVE, PYTHON_FRAME, FILL];

/** For a format that has an operator's or frame's own name in place of its operation. */
export function frameworkOperation(kind: string, argumentCount: number): Operation {
  if (kind === PYTHON_FRAME.kind) return PYTHON_FRAME;
  return argumentCount > OPERATOR.parameters.length ? COLLECTIVE : OPERATOR;
}

/** By kind, what its operations have in common. CUDA's functions are added as an input names them. */
export const READ_ONLY_KINDS: ReadonlyMap<string, Operation> = new Map(
  [
    OPERATOR,
    PYTHON_FRAME,
    ...['CUDA_RUNTIME_API', 'CUDA_DRIVER_API'].map((kind) => ({ ...operation('CUDA_API', '', 0), kind })),
  ].map((it) => [it.kind, it]),
);
