import type { Batch } from './batch';
import type { Operation, Parameter, ValueType } from './operation';
import type { Process } from './trace';

export const WORD = 8;

/** Reads an unsigned 64-bit word. It is exact below 2^53, which sizes and addresses are. */
export const wordAt = (bytes: Buffer, at: number): number =>
  bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

/**
 * Where a call's values lie after `argumentsAt`. Each takes whole 8-byte words, little-endian: first the
 * return value if it is wider than 32 bits, then the parameters. The word after a string's address is
 * its index in `Process.names`, and the word after an output's address is what the call stored there.
 */
interface ArgumentLayout {
  readonly offsets: readonly number[];
  readonly size: number;
}

export function hasWideResult({ returns }: Operation): boolean {
  return returns.bytes > 4;
}

export function argumentLayout(operation: Operation): ArgumentLayout {
  const padded = ({ bytes }: ValueType): number => Math.ceil(bytes / WORD) * WORD;
  let size = hasWideResult(operation) ? padded(operation.returns) : 0;
  const offsets = operation.parameters.map(({ type, output }) => {
    const offset = size;
    size += padded(type) + (output || type.kind === 'text' ? WORD : 0);
    return offset;
  });
  return { offsets, size };
}

/** 64-bit integers and addresses are bigints, a struct is its bytes, and a null string is null. */
export type Value = number | bigint | string | Uint8Array | null;

export interface Argument {
  readonly parameter: Parameter;
  readonly value: Value;
  /** What the call stored through this pointer, if it is known to have succeeded. */
  readonly result?: Value;
}

function readValue(bytes: Buffer, at: number, { kind, bytes: size }: ValueType): Value {
  if (kind === 'struct') return Uint8Array.from(bytes.subarray(at, at + size));
  if (kind === 'float') return size === 4 ? bytes.readFloatLE(at) : bytes.readDoubleLE(at);
  const signed = kind === 'signed' || kind === 'enum';
  if (size === WORD) return signed ? bytes.readBigInt64LE(at) : bytes.readBigUInt64LE(at);
  return signed ? bytes.readIntLE(at, size) : bytes.readUIntLE(at, size);
}

/** The arguments of one call, or undefined if they were not kept. */
export function argumentsOf(
  process: Pick<Process, 'operations' | 'names'>,
  batch: Batch<'calls'>,
  row: number,
): Argument[] | undefined {
  const operation = process.operations[batch.operation[row]];
  const { offsets, size } = argumentLayout(operation);
  if (batch.argumentsSize[row] !== size) return undefined;
  const { bytes } = batch;
  return operation.parameters.map((parameter, index) => {
    const at = batch.argumentsAt[row] + offsets[index];
    const value = readValue(bytes, at, parameter.type);
    if (parameter.type.kind === 'text') {
      return { parameter, value: value ? process.names.at(bytes.readUInt32LE(at + WORD)) : null };
    }
    if (!parameter.output || !value || batch.result[row] !== 0) return { parameter, value };
    return { parameter, value, result: readValue(bytes, at + WORD, parameter.output) };
  });
}

/** Where a value lies among a call's arguments. One that the function lacks has no bytes. */
export interface ArgumentPlace {
  readonly offset: number;
  readonly bytes: number;
}

export function argumentPlace(operation: Operation, value: string): ArgumentPlace {
  const index = operation.parameters.findIndex(({ name }) => name === value);
  const offset = argumentLayout(operation).offsets[index] ?? 0;
  return { offset, bytes: operation.parameters[index]?.type.bytes ?? 0 };
}

/** Reads an integer argument, or NaN if the function has none such. `at` is where the call's arguments start. */
export function integerAt(all: Buffer, at: number, { offset, bytes }: ArgumentPlace): number {
  if (bytes === 0) return Number.NaN;
  if (bytes === 4) return all.readInt32LE(at + offset);
  return all.readUInt32LE(at + offset) + all.readInt32LE(at + offset + 4) * 2 ** 32;
}
