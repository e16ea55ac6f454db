// The inverse of values.ts: printed arguments, stored again as the model has them.

import { argumentLayout, hasWideResult } from '../../model/arguments';
import { structFields } from '../../model/catalog/structs';
import type { Operation, ValueType } from '../../model/operation';
import type { NameTable } from '../../store/names';
import { bigintIn } from './loose';
import { shortEnumerators } from './values';

const WORD = 8;
const NULL = '(null)';

/** Returns whether the text is a value of the type. */
type Store = (text: string, bytes: Buffer, at: number) => boolean;

/** An argument as a file has it. `result` is what the call stored through it. */
export interface Printed {
  readonly value: string;
  readonly result?: string;
}

/** Undefined unless every argument is understood: the call then has none, rather than wrong ones. */
export type ArgumentReader = (printed: readonly Printed[], result?: bigint) => Buffer | undefined;

export function argumentReader(operation: Operation, names: NameTable): ArgumentReader {
  const { offsets, size } = argumentLayout(operation);
  const stores = operation.parameters.map(({ type, output }) => ({
    value: type.kind === 'text' ? storeText(names) : storeOf(type),
    result: output && storeOf(output),
  }));
  return (printed, result) => {
    if (size === 0 || printed.length !== stores.length) return undefined;
    const bytes = Buffer.allocUnsafe(size).fill(0);
    if (hasWideResult(operation)) bytes.writeBigUInt64LE(BigInt.asUintN(64, result ?? 0n));
    const isWhole = printed.every(
      ({ value, result }, i) =>
        stores[i].value(value, bytes, offsets[i]) &&
        (!result || (stores[i].result?.(result, bytes, offsets[i] + WORD) ?? true)),
    );
    return isWhole ? bytes : undefined;
  };
}

/** No file has a string's address. Any but 0 says that it is there. */
function storeText(names: NameTable): Store {
  return (text, bytes, at) => {
    if (text === NULL) return true;
    bytes[at] = 1;
    bytes.writeUInt32LE(names.intern(text), at + WORD);
    return true;
  };
}

function storeOf({ name, kind, bytes: size }: ValueType): Store {
  const type = name.replace(/^const /, '');
  if (kind === 'struct') return storeStruct(type, size);
  if (kind === 'float') {
    return (text, bytes, at) => {
      const value = Number(text.replace('inf', 'Infinity'));
      bytes[size === 4 ? 'writeFloatLE' : 'writeDoubleLE'](value, at);
      return text === 'nan' || !Number.isNaN(value);
    };
  }
  const named = new Map(kind === 'enum' ? shortEnumerators(type) : [[NULL, 0]]);
  return (text, bytes, at) => {
    const value = bigintIn(named.get(text) ?? text);
    if (value === undefined) return false;
    if (size === WORD) bytes.writeBigUInt64LE(BigInt.asUintN(64, value), at);
    else bytes.writeUIntLE(Number(BigInt.asUintN(8 * size, value)), at, size);
    return true;
  };
}

function storeStruct(type: string, size: number): Store {
  const fields = structFields(type, size)?.map((field) => ({ ...field, store: storeOf(field.type) }));
  if (!fields) return (text, bytes, at) => text.length === 2 * size && bytes.write(text, at, 'hex') === size;
  const members = fields.toReversed().map(({ name }) => `${name}=(\\{.*\\}|[^,]*)`);
  const pattern = new RegExp(`^\\{${members.join(', ')}\\}$`);
  return (text, bytes, at) => {
    const values = text.length < 16 * size + 256 ? pattern.exec(text)?.slice(1).reverse() : undefined;
    return values?.every((value, i) => fields[i].store(value, bytes, at + fields[i].offset)) ?? false;
  };
}
