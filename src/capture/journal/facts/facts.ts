import { decodeText } from '../../../base/text/text';
import { cellsIn, TWO_32, wideAt } from '../layout';

/** A `FactRecord`. A field that an older tracer did not write reads as 0 or empty. */
export class Fact {
  private constructor(
    /** The numbers, two cells each. */
    readonly cells: Uint32Array,
    private readonly texts: readonly Buffer[],
  ) {}

  /** Undefined if the record's lengths do not add up. The fact shares the record's bytes. */
  static parse(record: Buffer): Fact | undefined {
    const numbersEnd = 8 + 8 * record.readUInt16LE(4);
    const texts: Buffer[] = [];
    let at = numbersEnd;
    while (texts.length < record.readUInt16LE(6) && at < record.length) {
      const length = record.readUInt32LE(at);
      texts.push(record.subarray(at + 8, at + 8 + length));
      at += 8 + Math.ceil(length / 8) * 8;
    }
    return at === record.length ? new Fact(cellsIn(record.subarray(8, numbersEnd)), texts) : undefined;
  }

  number(index: number): number {
    return wideAt(this.cells, 2 * index) || 0;
  }

  /** For a number that may pass 2^53. */
  exact(index: number): bigint {
    return (BigInt(this.cells[2 * index + 1] ?? 0) << 32n) | BigInt(this.cells[2 * index] ?? 0);
  }

  signed(index: number): number {
    const value = (this.cells[2 * index + 1] | 0) * TWO_32 + this.cells[2 * index];
    return Number.isSafeInteger(value) ? value : 0;
  }

  /** A copy, for ticks: they can only be converted once all anchors are read. */
  stamp(index: number): Uint32Array {
    return Uint32Array.of(this.cells[2 * index], this.cells[2 * index + 1]);
  }

  textBytes(index: number): number {
    return this.texts[index]?.length ?? 0;
  }

  text(index: number): string {
    return index < this.texts.length ? decodeText(this.texts[index]) : '';
  }

  /** A text of entries that each end in NUL. */
  list(index: number): string[] {
    const text = this.text(index);
    return text === '' ? [] : text.replace(/\0$/, '').split('\0');
  }
}
