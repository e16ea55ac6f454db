// Reads a call's arguments and result into plain values. Each function's readers are made once, at its first call.
import { argumentLayout, hasWideResult, WORD } from '../model/arguments';
import type { Batch } from '../model/batch';
import { enumName } from '../model/catalog/enums';
import { structFields } from '../model/catalog/structs';
import type { Names } from '../model/names';
import type { Operation, ValueType } from '../model/operation';
import type { Value, Values } from './types';

type ValueReader<T = Value> = (view: DataView, at: number, names: Names) => T;

interface Member {
  readonly name: string;
  readonly offset: number;
  readonly read: ValueReader;
}

const lowBits = new DataView(new ArrayBuffer(4));

/** For the calls of one function. `view` is of the batch's `bytes`. */
export class CallValues {
  private readonly size: number;
  private readonly readArguments: ValueReader<Values>;
  /** The offset of each is that of the pointer. What was stored through it is in the next word. */
  private readonly outputFields: readonly Member[];
  private readonly readResult?: ValueReader;
  private readonly isWide: boolean;

  constructor(operation: Operation) {
    const { parameters, returns } = operation;
    const { offsets, size } = argumentLayout(operation);
    this.size = size;
    this.readArguments = objectReader(
      parameters.map(({ name, type }, index) => ({
        name,
        offset: offsets[index],
        read: type.kind === 'text' ? readText : readerOf(type),
      })),
    );
    this.outputFields = parameters.flatMap(({ name, output }, index) =>
      output ? [{ name, offset: offsets[index], read: readerOf(output) }] : [],
    );
    this.readResult = returns.kind === 'void' ? undefined : readerOf(returns);
    this.isWide = hasWideResult(operation);
  }

  args(batch: Batch<'calls'>, row: number, view: DataView, names: Names): Values {
    if (batch.argumentsSize[row] !== this.size) return {};
    return this.readArguments(view, batch.argumentsAt[row], names);
  }

  outputs(batch: Batch<'calls'>, row: number, view: DataView, names: Names): Values {
    const outputs: Record<string, Value> = {};
    if (batch.argumentsSize[row] !== this.size || batch.result[row] !== 0) return outputs;
    for (const { name, offset, read } of this.outputFields) {
      const at = batch.argumentsAt[row] + offset;
      if (!isNull(view, at)) outputs[name] = read(view, at + WORD, names);
    }
    return outputs;
  }

  result(batch: Batch<'calls'>, row: number, view: DataView, names: Names): Value | undefined {
    if (!this.readResult || Number.isNaN(batch.result[row])) return undefined;
    if (this.isWide)
      return batch.argumentsSize[row] === 0
        ? undefined
        : this.readResult(view, batch.argumentsAt[row], names);
    lowBits.setInt32(0, batch.result[row], true);
    return this.readResult(lowBits, 0, names);
  }
}

const isNull = (view: DataView, at: number): boolean => (view.getInt32(at) | view.getInt32(at + 4)) === 0;

const readText: ValueReader = (view, at, names) =>
  isNull(view, at) ? null : names.at(view.getUint32(at + WORD, true));

/** By size in bytes. */
const SIGNED: Readonly<Record<number, ValueReader<number | bigint>>> = {
  1: (view, at) => view.getInt8(at),
  2: (view, at) => view.getInt16(at, true),
  4: (view, at) => view.getInt32(at, true),
  8: (view, at) => view.getBigInt64(at, true),
};
const UNSIGNED: typeof SIGNED = {
  1: (view, at) => view.getUint8(at),
  2: (view, at) => view.getUint16(at, true),
  4: (view, at) => view.getUint32(at, true),
  8: (view, at) => view.getBigUint64(at, true),
};
const FLOAT: typeof SIGNED = {
  4: (view, at) => view.getFloat32(at, true),
  8: (view, at) => view.getFloat64(at, true),
};

function readerOf({ name, kind, bytes }: ValueType): ValueReader {
  const read = (kind === 'float' ? FLOAT : kind === 'signed' || kind === 'enum' ? SIGNED : UNSIGNED)[bytes];
  if (kind === 'struct' || !read) return structReader(name, bytes);
  return kind === 'enum' ? enumReader(name, read) : read;
}

function structReader(type: string, bytes: number): ValueReader {
  const fields = structFields(type, bytes);
  if (!fields) return (view, at) => new Uint8Array(view.buffer, view.byteOffset + at, bytes).slice();
  return objectReader(fields.map(({ name, offset, type }) => ({ name, offset, read: readerOf(type) })));
}

/** Most calls have the value of the call before, such as `hipSuccess`. */
function enumReader(type: string, read: ValueReader<number | bigint>): ValueReader {
  let last: number | bigint | undefined;
  let shown: Value = null;
  return (view, at, names) => {
    const value = read(view, at, names);
    if (value !== last) shown = enumName(type, Number(value)) ?? value;
    last = value;
    return shown;
  };
}

/**
 * Compiles one object literal, which V8 fills several times as fast as an object that gains its keys in a loop.
 * A name may come from a file, so it enters the code only as a quoted string.
 */
function objectReader(fields: readonly Member[]): ValueReader<Values> {
  const members = fields.map(
    ({ name, offset }, index) =>
      `${JSON.stringify(String(name))}: read${index}(view, at + ${Number(offset)}, names)`,
  );
  const compile = new Function(
    ...fields.map((_, index) => `read${index}`),
    `return (view, at, names) => ({ ${members.join(', ')} });`,
  );
  return compile(...fields.map(({ read }) => read));
}
