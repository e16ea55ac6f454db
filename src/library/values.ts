import { argumentsOf, hasWideResult, readValue, type Value as Stored } from '../model/arguments';
import type { Batch } from '../model/batch';
import { enumName } from '../model/catalog/enums';
import { structFields } from '../model/catalog/structs';
import type { ValueType } from '../model/operation';
import type { Process } from '../model/trace';
import type { CallRecord, Value } from './types';

type Call = [process: Pick<Process, 'operations' | 'names'>, batch: Batch<'calls'>, row: number];

/** What a call was given, and what it gave back. */
export function valuesOf(...call: Call): Pick<CallRecord, 'args' | 'outputs' | 'result'> {
  const args: Record<string, Value> = {};
  const outputs: Record<string, Value> = {};
  for (const { parameter, value, result } of argumentsOf(...call) ?? []) {
    args[parameter.name] = decoded(value, parameter.type);
    if (parameter.output && result !== undefined) outputs[parameter.name] = decoded(result, parameter.output);
  }
  return { args, outputs, result: resultOf(...call) };
}

function resultOf(...[process, batch, row]: Call): Value | undefined {
  const operation = process.operations[batch.operation[row]];
  const { returns } = operation;
  if (returns.kind === 'void' || Number.isNaN(batch.result[row])) return undefined;
  if (hasWideResult(operation)) {
    if (batch.argumentsSize[row] === 0) return undefined;
    return decoded(readValue(batch.bytes, batch.argumentsAt[row], returns), returns);
  }
  lowBits.writeInt32LE(batch.result[row]);
  return decoded(readValue(lowBits, 0, returns), returns);
}

const lowBits = Buffer.alloc(4);

function decoded(value: Stored, { name, kind, bytes }: ValueType): Value {
  if (kind === 'enum') return enumName(name, Number(value)) ?? value;
  const fields = structFields(name, bytes);
  if (!fields || !(value instanceof Uint8Array)) return value;
  const struct = Buffer.from(value);
  return Object.fromEntries(
    fields.map(({ name, offset, type }) => [name, decoded(readValue(struct, offset, type), type)]),
  );
}
