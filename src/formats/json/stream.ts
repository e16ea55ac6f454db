// Writes a JSON document whose large parts are never held in memory.
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { PhraseCache } from '../../base/bytes/phrase';
import type { Process } from '../../model/trace';
import { type Json, jsonText } from '../rocprofv3/json-text';

/** A value, or what writes one when its turn comes. */
export type Lazy = Json | ((out: ByteWriter) => void);
export type Members = Readonly<Record<string, Lazy>>;

const COMMA = 0x2c;

export class Separator {
  private started = false;

  constructor(private readonly out: ByteWriter) {}

  /** Call it before each element. */
  next(): void {
    if (this.started) this.out.byte(COMMA);
    this.started = true;
  }
}

export function writeValue(out: ByteWriter, value: Lazy): void {
  if (typeof value === 'function') value(out);
  else out.text(jsonText(value));
}

export function object(members: Members): Lazy {
  return (out) => {
    const comma = new Separator(out);
    out.text('{');
    for (const [key, value] of Object.entries(members)) {
      comma.next();
      out.text(`${JSON.stringify(key)}:`);
      writeValue(out, value);
    }
    out.text('}');
  };
}

export function array<T>(items: Iterable<T>, element: (item: T) => Lazy): Lazy {
  return (out) => {
    const comma = new Separator(out);
    out.text('[');
    for (const item of items) {
      comma.next();
      writeValue(out, element(item));
    }
    out.text(']');
  };
}

/** By index into `Process.names`, a string's contents without the quotes. */
export function escapedNames({ names }: Process): PhraseCache {
  return new PhraseCache((index) => JSON.stringify(names.at(index)).slice(1, -1));
}
