import { argumentLayout, WORD } from '../../model/arguments';
import type { Names } from '../../model/names';
import type { Operation, Parameter } from '../../model/operation';
import { type CppType, cppType } from './types';
import { type ValuePrinter, valuePrinter } from './values';

/** `PrintedArgument.stringIndex` of what is not a string, or is a null one. */
export const NO_STRING = -1;

/**
 * One parameter of a function, as rocprofv3 shows it. In its methods `source` is `viewOf(batch.bytes)`,
 * and `call` is `batch.argumentsAt[row]`.
 */
export class PrintedArgument {
  readonly name: string;
  readonly type: CppType;
  /** The most bytes that `put` lays. */
  readonly room: number;
  /** Prints what the call stored through this pointer, which lies at `call + outputOffset`. */
  readonly output?: ValuePrinter;
  readonly outputOffset: number;
  private readonly printer: ValuePrinter;
  private readonly isString: boolean;

  constructor(
    { name, type, output }: Parameter,
    private readonly offset: number,
  ) {
    this.name = name;
    this.type = cppType(type.name);
    this.printer = valuePrinter(type);
    this.room = this.printer.room;
    this.output = output && valuePrinter(output);
    this.outputOffset = offset + WORD;
    this.isString = type.kind === 'text';
  }

  /** A C string's index into `Process.names`, for the caller to escape in place of calling `put`. */
  stringIndex(source: DataView, call: number): number {
    return this.isString && !this.isNull(source, call)
      ? source.getUint32(call + this.offset + WORD, true)
      : NO_STRING;
  }

  /** Lays the value as ASCII that needs no escaping, and returns the position after it. */
  put(view: DataView, at: number, source: DataView, call: number): number {
    return this.printer.put(view, at, source, call + this.offset);
  }

  /** The value as a string, whatever its type. */
  text(source: DataView, call: number, names: Names): string {
    const index = this.stringIndex(source, call);
    if (index !== NO_STRING) return names.at(index);
    return scratch.toString('latin1', 0, this.put(scratchView, 0, source, call));
  }

  /** Of a pointer. */
  isNull(source: DataView, call: number): boolean {
    const at = call + this.offset;
    return (source.getInt32(at, true) | source.getInt32(at + 4, true)) === 0;
  }
}

/** Larger than any value's text. */
const scratch = Buffer.alloc(4096);
const scratchView = viewOf(scratch);

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export interface PrintedArguments {
  readonly list: readonly PrintedArgument[];
  /** A call's arguments were kept if its `argumentsSize` equals this. */
  readonly size: number;
}

/** Make it once for each operation that occurs. */
export function printedArguments(operation: Operation): PrintedArguments {
  const { offsets, size } = argumentLayout(operation);
  return {
    list: operation.parameters.map((parameter, i) => new PrintedArgument(parameter, offsets[i])),
    size,
  };
}
