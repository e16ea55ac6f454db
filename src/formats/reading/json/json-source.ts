import { UserError } from '../../../base/errors';
import { ChunkJoiner } from '../../../base/files/read-text';
import { type Loose, parseExactly } from '../../rocprofv3/loose';
import { Shapes } from './json-shapes';

/** The most bytes of one record, name or description. */
const MAX_VALUE_BYTES = 64 << 20;
const MAX_DEPTH = 64;
const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = Buffer.from('"\\,: ');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');
export const INCOMPLETE = -1;
export const MALFORMED = -2;

/** The text ends inside a value. */
export class CutShort extends UserError {}

/**
 * Walks a JSON text of any size. It only finds where values end, and leaves them to `JSON.parse` or to `Shapes`.
 * It is no library because streaming parsers build each value in JavaScript: `@streamparser/json` takes 3.5 times as
 * long as `JSON.parse` does here.
 */
export class JsonSource {
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  /** How many bytes of the text came before `bytes`. */
  private passed = 0;
  private readonly shapes = new Shapes();
  private readonly joiner = new ChunkJoiner();

  constructor(private readonly chunks: AsyncGenerator<Buffer>) {}

  /** The keys of the object that comes next. The caller takes or skips each one's value. */
  async *members(): AsyncGenerator<string> {
    for await (const _ of this.within(OPEN_OBJECT, CLOSE_OBJECT)) {
      if ((await this.peek()) !== QUOTE) throw this.malformed();
      const key = String(await this.value());
      await this.expect(COLON);
      yield key;
    }
  }

  /** Yields before each item of the array that comes next. */
  items(): AsyncGenerator<void> {
    return this.within(OPEN_LIST, CLOSE_LIST);
  }

  /** Calls `visit` for each item of the array that comes next. It must read their members with `plain`, at once. */
  async records(visit: (record: Loose) => void): Promise<void> {
    for await (const _ of this.items()) {
      const firstEnd = await this.endOfValue();
      const from = this.at;
      try {
        this.visitHeld(visit);
      } catch (error) {
        // Broken JSON explains a strange record, so it is reported first.
        this.at = from;
        this.parseItems(firstEnd);
        throw error;
      }
    }
  }

  /**
   * Gives each item of the array that comes next to `take`, which returns where it ends, `INCOMPLETE` or `MALFORMED`.
   * A comma may follow the last item.
   */
  async scan(take: (bytes: Buffer, from: number) => number): Promise<void> {
    for await (const _ of this.items()) {
      while ((await this.peek()) !== CLOSE_LIST && !this.scanHeld(take)) await this.doubleHeld();
    }
  }

  async isList(): Promise<boolean> {
    return (await this.peek()) === OPEN_LIST;
  }

  async list(): Promise<Loose[]> {
    const batches: Loose[][] = [];
    for await (const _ of this.items()) batches.push(this.parseItems(await this.endOfValue()));
    return batches.flat();
  }

  async value(): Promise<Loose> {
    // As a member, a long integer stays exact.
    return this.parse(`{"value":${this.takeUpTo(await this.endOfValue())}}`)?.value;
  }

  async skip(depth = 0): Promise<void> {
    const first = await this.peek();
    const isLong = endOfValue(this.bytes, this.at) === INCOMPLETE;
    if (depth > MAX_DEPTH) throw tooDeep();
    if (isLong && first === OPEN_OBJECT) for await (const _ of this.members()) await this.skip(depth + 1);
    else if (isLong && first === OPEN_LIST)
      for await (const _ of this.items()) {
        await this.skip(depth + 1);
        this.at = this.endOfItems(this.at);
      }
    else this.at = await this.endOfValue();
  }

  /** Checks that nothing follows, as it would if two files had been joined. */
  async end(): Promise<void> {
    do {
      this.at = afterSpace(this.bytes, this.at);
      if (this.at < this.bytes.length) throw this.malformed();
    } while (await this.readMore());
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }

  private async *within(open: number, close: number): AsyncGenerator<void> {
    await this.expect(open);
    for (let isFirst = true; (await this.peek()) !== close; isFirst = false) {
      if (!isFirst) await this.expect(COMMA);
      yield;
    }
    this.at++;
  }

  private async expect(byte: number): Promise<void> {
    if ((await this.peek()) !== byte) throw this.malformed();
    this.at++;
  }

  private async peek(): Promise<number> {
    for (;;) {
      this.at = afterSpace(this.bytes, this.at);
      if (this.at < this.bytes.length) return this.bytes[this.at];
      await this.requireMore();
    }
  }

  private async endOfValue(): Promise<number> {
    await this.peek();
    for (;;) {
      const end = endOfValue(this.bytes, this.at);
      if (end !== INCOMPLETE) return end;
      await this.doubleHeld();
    }
  }

  /** Each try at a value begins again, so each has twice the bytes. */
  private async doubleHeld(): Promise<void> {
    const held = this.bytes.length - this.at;
    if (held > MAX_VALUE_BYTES)
      throw new UserError(`a value at byte ${this.passed + this.at} is above the limit of 64 MiB.`);
    await this.requireMore();
    while (this.bytes.length <= Math.min(2 * held, MAX_VALUE_BYTES) && (await this.readMore()));
  }

  /** Takes the items that have been read whole. False if it stops before one that has not. */
  private scanHeld(take: (bytes: Buffer, from: number) => number): boolean {
    const { bytes } = this;
    for (;;) {
      const end = take(bytes, this.at);
      if (end === INCOMPLETE) return false;
      if (end === MALFORMED) throw this.malformed();
      this.at = end;
      if (bytes[end] !== COMMA) return true;
      const next = afterSpace(bytes, end + 1);
      if (next === bytes.length || bytes[next] === CLOSE_LIST) return true;
      this.at = next;
    }
  }

  /** Visits the items that have been read whole, and stops at the end of the last. */
  private visitHeld(visit: (record: Loose) => void): void {
    const { bytes, shapes } = this;
    for (let from = this.at; ; ) {
      let record = shapes.match(bytes, from);
      let end = record ? afterSpace(bytes, shapes.end) : bytes.length;
      if (end === bytes.length || (bytes[end] !== COMMA && bytes[end] !== CLOSE_LIST)) {
        end = endOfValue(bytes, from);
        if (end === INCOMPLETE) return;
        record = this.parse(bytes.toString('utf8', from, end));
        shapes.learn(bytes.subarray(from, end));
      }
      this.at = end;
      visit(record);
      if (bytes[end] !== COMMA) return;
      from = afterSpace(bytes, end + 1);
    }
  }

  /** The items that have been read whole, of which the first ends at `firstEnd`. */
  private parseItems(firstEnd: number): Loose[] {
    return this.parse(`[${this.takeUpTo(this.endOfItems(firstEnd))}]`) as unknown as Loose[];
  }

  /** Where the last whole item ends, of those after the one that ends at `from`. */
  private endOfItems(from: number): number {
    const { bytes } = this;
    for (let end = from; ; ) {
      const comma = afterSpace(bytes, end);
      const next = bytes[comma] === COMMA ? endOfValue(bytes, afterSpace(bytes, comma + 1)) : INCOMPLETE;
      if (next === INCOMPLETE) return end;
      end = next;
    }
  }

  private takeUpTo(end: number): string {
    const text = this.bytes.toString('utf8', this.at, end);
    this.at = end;
    return text;
  }

  private parse(text: string): Loose {
    try {
      return parseExactly(text);
    } catch {
      throw this.malformed();
    }
  }

  private async requireMore(): Promise<void> {
    if (!(await this.readMore()))
      throw new CutShort('it ends in the middle. Copy it again, or use another output of the same run.');
  }

  private async readMore(): Promise<boolean> {
    const { value, done } = await this.chunks.next();
    if (done) return false;
    this.bytes = this.joiner.join(this.bytes.subarray(this.at), value);
    this.passed += this.at;
    this.at = 0;
    return true;
  }

  private malformed(): UserError {
    const place = this.passed + this.at;
    return new UserError(
      `it is not the JSON of a trace at or before byte ${place}. Use the file as it was written.`,
    );
  }
}

export function afterSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (at < bytes.length && bytes[at] <= SPACE) at++;
  return at;
}

/** A value ends at the first comma, colon or closing bracket that is not inside it. */
export function endOfValue(bytes: Buffer, from: number): number {
  const { length } = bytes;
  for (let at = from, depth = 0; at < length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (++depth > MAX_DEPTH) throw tooDeep();
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (depth-- === 0) return at;
    } else if (depth === 0 && (byte === COMMA || byte === COLON)) {
      return at;
    }
  }
  return INCOMPLETE;
}

function tooDeep(): UserError {
  return new UserError(`it is nested more than ${MAX_DEPTH} deep.`);
}
