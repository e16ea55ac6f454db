// Argument values as rocprofv3 prints them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { viewOf } from '../../../src/formats/rocprofv3/arguments.js';
import { valuePrinter } from '../../../src/formats/rocprofv3/values.js';
import { catalog } from '../../../src/model/catalog/catalog.js';
import type { ValueKind, ValueType } from '../../../src/model/operation.js';
import { SEEDED } from '../../support/made-up/memory-trace.js';

function print(type: ValueType, stored: ArrayBufferView): string {
  const printer = valuePrinter(type);
  const text = Buffer.alloc(printer.room + 7);
  const end = printer.put(viewOf(text), 0, new DataView(stored.buffer), stored.byteOffset);
  expect(end).toBeLessThanOrEqual(printer.room);
  return text.toString('latin1', 0, end);
}

const type = (kind: ValueKind, bytes: number, name = ''): ValueType => ({ name, kind, bytes });

test('integers and addresses of every width are exact', () => {
  const nearPower = fc.tuple(fc.bigInt(0n, 64n), fc.bigInt(-1n, 1n)).map(([bits, by]) => 2n ** bits + by);
  const words = fc.oneof(
    fc.bigInt(0n, 2n ** 64n - 1n),
    nearPower,
    nearPower.map((value) => -value),
  );
  const property = fc.property(words, (word) => {
    const stored = BigUint64Array.of(word);
    for (const bytes of [1, 2, 4, 8]) {
      expect(print(type('unsigned', bytes), stored)).toBe(`${BigInt.asUintN(8 * bytes, word)}`);
      expect(print(type('signed', bytes), stored)).toBe(`${BigInt.asIntN(8 * bytes, word)}`);
    }
    expect(print(type('pointer', 8, 'void*'), stored)).toBe(`0x${stored[0].toString(16)}`);
  });
  fc.assert(property, { ...SEEDED, numRuns: 500 });
});

test.each([
  ['HostToDevice', type('enum', 4, 'hipMemcpyKind'), Int32Array.of(1)],
  ['-9', type('enum', 4, 'hipMemcpyKind'), Int32Array.of(-9)],
  ['ErrorOutOfMemory', type('enum', 4, 'hipError_t'), Int32Array.of(2)],
  ['FLOAT', type('enum', 4, 'hipArray_Format'), Int32Array.of(32)],
  ['(null)', type('pointer', 8, 'dim3*'), BigUint64Array.of(0n)],
  ['{z=4, y=3, x=2}', type('struct', 12, 'dim3'), Uint32Array.of(2, 3, 4)],
  [
    '{f=Float, w=4, z=3, y=2, x=-1}',
    type('struct', 20, 'hipChannelFormatDesc'),
    Int32Array.of(-1, 2, 3, 4, 2),
  ],
  [`{handle=${'ab'.repeat(16)}}`, type('struct', 16, 'hsa_fabric_handle_t'), new Uint8Array(16).fill(0xab)],
  ['0.1', type('float', 4), Float32Array.of(0.1)],
  ['-inf', type('float', 4), Float32Array.of(Number.NEGATIVE_INFINITY)],
  ['nan', type('float', 8), Float64Array.of(Number.NaN)],
])('%s', (text, valueType, stored) => {
  expect(print(valueType, stored)).toBe(text);
});

test('every type of the API tables prints within its room, as text that needs no escaping', () => {
  const types = catalog().flatMap(({ parameters }) =>
    parameters.flatMap((it) => [it.type, it.output ?? []].flat()),
  );
  for (const each of new Map(types.map((it) => [it.name, it])).values()) {
    for (const byte of [0, 0x80, 0xff]) {
      expect(print(each, new Uint8Array(each.bytes).fill(byte)), each.name).toMatch(/^[\w(){}=,. +-]+$/);
    }
  }
});
