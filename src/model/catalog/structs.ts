import type { ValueType } from '../operation';
import { readRows } from './tsv';

interface StructField {
  readonly name: string;
  readonly offset: number;
  readonly type: ValueType;
}

/** The types of the structs' fields. Any other is an enum if it takes four bytes, or else raw bytes. */
const FIELD_TYPES: Readonly<Record<string, Omit<ValueType, 'name'>>> = {
  int: { kind: 'signed', bytes: 4 },
  uint8_t: { kind: 'unsigned', bytes: 1 },
  uint16_t: { kind: 'unsigned', bytes: 2 },
  uint32_t: { kind: 'unsigned', bytes: 4 },
  uint64_t: { kind: 'unsigned', bytes: 8 },
  size_t: { kind: 'unsigned', bytes: 8 },
  'void*': { kind: 'pointer', bytes: 8 },
};

let structs: Map<string, { bytes: number; fields: StructField[] }> | undefined;

/** The fields of a struct that is passed by value, if they are known. A capture may claim another size. */
export function structFields(type: string, bytes: number): readonly StructField[] | undefined {
  structs ??= new Map(
    readRows('structs.tsv').map(([name, size, , , declared]) => [
      name,
      { bytes: Number(size), fields: declared ? parseFields(declared, Number(size)) : [] },
    ]),
  );
  const known = structs.get(type);
  return known?.bytes === bytes && known.fields.length > 0 ? known.fields : undefined;
}

function parseFields(declared: string, bytes: number): StructField[] {
  const fields = declared.split('|').map((field) => field.split(/[:@]/));
  return fields.map(([name, typeName, offset], index) => {
    const size = Number(fields[index + 1]?.[2] ?? bytes) - Number(offset);
    const stored = FIELD_TYPES[typeName] ?? { kind: size === 4 ? 'enum' : 'struct', bytes: size };
    return { name, offset: Number(offset), type: { name: typeName, ...stored } };
  });
}
