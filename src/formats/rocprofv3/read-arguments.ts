// The inverse of values.ts: printed arguments, stored again as the model has them.

import { argumentLayout, hasWideResult, WORD } from '../../model/arguments';
import { structFields } from '../../model/catalog/structs';
import type { Operation, ValueType } from '../../model/operation';
import type { NameTable } from '../../store/names';
import { bigintIn, safeIntegerIn, textIn } from './loose';
import { shortEnumerators } from './values';

const NULL = '(null)';

/** Returns whether the text is a value of the type. */
type Store = (text: string, bytes: Buffer, at: number) => boolean;

/** An argument as a file has it. `result` is what the call stored through it. */
export interface Printed {
  readonly value?: unknown;
  readonly result?: unknown;
}

/**
 * Undefined unless every argument is understood: the call then has none, rather than wrong ones. The bytes hold until
 * the next call. `plain` turns a member of `printed` into its value.
 */
export type ArgumentReader = (
  printed: readonly (Printed | undefined)[],
  returned?: unknown,
  plain?: (member: unknown) => unknown,
) => Buffer | undefined;

export function argumentReader(operation: Operation, names: NameTable): ArgumentReader {
  const { offsets, size } = argumentLayout(operation);
  const stores = operation.parameters.map(({ type, output }) => ({
    value: type.kind === 'text' ? storeText(names) : storeOf(type),
    result: output && storeOf(output),
  }));
  const isWide = hasWideResult(operation);
  const bytes = Buffer.alloc(size);
  return (printed, returned, plain = textIn) => {
    if (size === 0 || printed.length !== stores.length) return undefined;
    for (let at = 0; at < size; at++) bytes[at] = 0;
    if (isWide) storeInteger(returned, WORD, bytes, 0);
    for (let i = 0; i < stores.length; i++) {
      if (!stores[i].value(textIn(plain(printed[i]?.value)), bytes, offsets[i])) return undefined;
      const result = textIn(plain(printed[i]?.result));
      if (result && stores[i].result?.(result, bytes, offsets[i] + WORD) === false) return undefined;
    }
    return bytes;
  };
}

/** Returns whether it is a whole number. Only one beyond 2^53 takes a BigInt. */
function storeInteger(value: unknown, size: number, bytes: Buffer, at: number): boolean {
  const number = safeIntegerIn(value);
  const wide = Number.isNaN(number) ? bigintIn(value) : undefined;
  if (Number.isNaN(number) && wide === undefined) return false;
  const low = wide === undefined ? number : Number(BigInt.asIntN(32, wide));
  const high = wide === undefined ? Math.floor(number / 2 ** 32) : Number(BigInt.asIntN(32, wide >> 32n));
  for (let i = 0; i < size; i++) bytes[at + i] = (i < 4 ? low : high) >> (8 * (i & 3));
  return true;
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
  return (text, bytes, at) => storeInteger(named.get(text) ?? text, size, bytes, at);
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
