import { NUMBER_BYTES, putInteger, putUint64 } from '../../base/bytes/decimal';
import { putPointer } from '../../base/bytes/hexadecimal';
import { Phrase } from '../../base/bytes/phrase';
import { structFields } from '../../model/catalog/structs';
import { readRows } from '../../model/catalog/tsv';
import type { ValueType } from '../../model/operation';
import { isVoidPointer } from './types';

/** Lays a stored value as rocprofv3 prints it. The text is ASCII that no format needs to escape. */
export interface ValuePrinter {
  /** The most bytes that it lays. Like a `Phrase`, it may overwrite seven more. */
  readonly room: number;
  /** Prints the value at `from` in `source`, and returns the position after the text. */
  put(view: DataView, at: number, source: DataView, from: number): number;
}

const NULL = new Phrase('(null)');
const NULL_ADDRESS = new Phrase('0x0');
const CLOSING_BRACE = 0x7d;

/** A C string prints as its address: its text is among the process's names. */
export function valuePrinter({ name, kind, bytes }: ValueType): ValuePrinter {
  const type = name.replace(/^const /, '');
  if (kind === 'pointer' || kind === 'text') return pointer(isVoidPointer(name) ? NULL_ADDRESS : NULL);
  if (kind === 'enum') return enumerator(type);
  if (kind === 'struct') return struct(type, bytes);
  if (kind === 'float') return spelled(NUMBER_BYTES + 1, (source, from) => floatText(source, from, bytes));
  return { room: NUMBER_BYTES, put: INTEGERS[kind === 'signed' ? `i${bytes}` : `u${bytes}`] };
}

const INTEGERS: Readonly<Record<string, ValuePrinter['put']>> = {
  u1: (view, at, source, from) => putInteger(view, at, source.getUint8(from)),
  i1: (view, at, source, from) => putInteger(view, at, source.getInt8(from)),
  u2: (view, at, source, from) => putInteger(view, at, source.getUint16(from, true)),
  i2: (view, at, source, from) => putInteger(view, at, source.getInt16(from, true)),
  u4: (view, at, source, from) => putInteger(view, at, source.getUint32(from, true)),
  i4: (view, at, source, from) => putInteger(view, at, source.getInt32(from, true)),
  u8: (view, at, source, from) =>
    putUint64(view, at, source.getUint32(from + 4, true), source.getUint32(from, true)),
  i8: (view, at, source, from) => {
    const high = source.getInt32(from + 4, true);
    const low = source.getUint32(from, true);
    if (high >= 0) return putUint64(view, at, high, low);
    view.setUint8(at, 0x2d);
    return putUint64(view, at + 1, low === 0 ? -high : ~high, -low >>> 0);
  },
};

function pointer(ifNull: Phrase): ValuePrinter {
  return {
    room: NUMBER_BYTES,
    put(view, at, source, from) {
      const high = source.getInt32(from + 4, true);
      const low = source.getInt32(from, true);
      return (high | low) === 0 ? ifNull.put(view, at) : putPointer(view, at, high, low);
    },
  };
}

let enumRows: string[][] | undefined;

/**
 * A type's enumerators, without the words that they all begin with. Of two with one value, the first declared comes
 * last.
 */
export function shortEnumerators(type: string): [name: string, value: number][] {
  enumRows ??= readRows('enums.tsv');
  const rows = enumRows.filter(([owner]) => owner === type).reverse();
  const skipped = sharedWords(rows.map(([, name]) => name));
  return rows.map(([, name, value]) => [name.slice(skipped), Number(value) | 0]);
}

/** A value without a name is a number. */
function enumerator(type: string): ValuePrinter {
  const enumerators = shortEnumerators(type);
  const names = new Map(enumerators.map(([name, value]) => [value, new Phrase(name)]));
  return {
    room: Math.max(NUMBER_BYTES, ...enumerators.map(([name]) => name.length)),
    put(view, at, source, from) {
      const value = source.getInt32(from, true);
      return names.get(value)?.put(view, at) ?? putInteger(view, at, value);
    },
  };
}

/** How many characters those words take. Every name keeps at least one. */
function sharedWords(names: readonly string[]): number {
  const [first = [], ...others] = names.map((name) => name.split(/(?<=_)|(?<=[a-z])(?=[A-Z])/));
  const count = first.findIndex(
    (word, i) =>
      i === first.length - 1 || others.some((words) => words[i] !== word || i === words.length - 1),
  );
  return first.slice(0, count).join('').length;
}

/** Last field first: `{z=1, y=1, x=64}`. An array, or a struct whose fields are not known, is hexadecimal. */
function struct(type: string, bytes: number): ValuePrinter {
  const declared = structFields(type, bytes);
  if (!declared) return rawBytes(bytes);
  const fields = declared.toReversed().map(({ name, offset, type }, i) => {
    const lead = new Phrase(`${i === 0 ? '{' : ', '}${name}=`);
    return { lead, offset, printer: valuePrinter(type) };
  });
  return {
    room: fields.reduce((sum, { lead, printer }) => sum + lead.length + printer.room, 1),
    put(view, start, source, from) {
      let at = start;
      for (let i = 0; i < fields.length; i++) {
        const { lead, offset, printer } = fields[i];
        at = printer.put(view, lead.put(view, at), source, from + offset);
      }
      view.setUint8(at, CLOSING_BRACE);
      return at + 1;
    },
  };
}

function rawBytes(bytes: number): ValuePrinter {
  return spelled(2 * bytes, (source, from) =>
    Buffer.from(source.buffer, source.byteOffset + from, bytes).toString('hex'),
  );
}

/** The fewest digits that give the value back. */
function floatText(source: DataView, from: number, bytes: number): string {
  const value = bytes === 4 ? source.getFloat32(from, true) : source.getFloat64(from, true);
  if (!Number.isFinite(value))
    return String(value)
      .slice(0, value < 0 ? 4 : 3)
      .toLowerCase();
  for (let digits = 1; bytes === 4 && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

/** For types that few calls have, and that can afford a string. */
function spelled(room: number, spell: (source: DataView, from: number) => string): ValuePrinter {
  const phrase = new Phrase();
  return {
    room,
    put(view, at, source, from) {
      phrase.set(spell(source, from));
      return phrase.put(view, at);
    },
  };
}
