import type { ByteWriter } from '../../base/bytes/byte-writer';
import { chunkHeader, compressed, DEFINITION_CHUNK_BYTES, END_OF_FILE, uint64 } from './encoding';

const STRING = 10;
/** In place of a length of this or more, which then follows in eight bytes. */
const LONG = 0xff;

/** The global definitions. Each must come before the first that refers to it. */
export class DefinitionFile {
  count = 0;
  private strings = 0;
  private chunkEnd = DEFINITION_CHUNK_BYTES;

  constructor(private readonly out: ByteWriter) {
    out.bytes(chunkHeader());
  }

  /** Each field is a byte or a row of bytes. */
  add(type: number, ...fields: (number | readonly number[])[]): void {
    this.begin(
      type,
      fields.reduce((sum: number, field) => sum + (typeof field === 'number' ? 1 : field.length), 0),
    );
    for (const field of fields) {
      if (typeof field === 'number') this.out.byte(field);
      else for (const byte of field) this.out.byte(byte);
    }
  }

  /** Defines a string, and returns the field that refers to it. Ids count from 0. */
  string(text: string): number[] {
    const id = compressed(this.strings++);
    const terminated = `${text.replaceAll('\0', '\\x00')}\0`;
    this.begin(STRING, id.length + Buffer.byteLength(terminated));
    for (const byte of id) this.out.byte(byte);
    this.out.text(terminated);
    return id;
  }

  finish(): void {
    this.out.bytes(Uint8Array.from(END_OF_FILE));
  }

  private begin(type: number, length: number): void {
    const { out } = this;
    const head = length < LONG ? [type, length] : [type, LONG, ...uint64(length)];
    const fits = (): boolean => out.size + head.length + length + END_OF_FILE.length <= this.chunkEnd;
    if (!fits()) {
      out.bytes(new Uint8Array(this.chunkEnd - out.size));
      out.bytes(chunkHeader());
      this.chunkEnd += DEFINITION_CHUNK_BYTES;
      if (!fits())
        throw new Error(`a name of ${length} bytes is more than OTF2 holds; choose another format`);
    }
    for (const byte of head) out.byte(byte);
    this.count++;
  }
}
