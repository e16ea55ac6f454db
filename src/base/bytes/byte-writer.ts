import { blaming } from '../files/output-error';
import { writeFully } from '../files/write-fully';
import { NUMBER_BYTES, putInteger, type TimestampPrinter } from './decimal';
import type { Phrase } from './phrase';

/** Large enough to need few system calls, and small enough to stay in the L2 cache. */
const CAPACITY = 256 * 1024;
/** Thousands of files may have only a few rows each. */
const FIRST_CAPACITY = 4096;
/** A `put` stores whole words, so the last one of a record may overshoot. */
const SLACK = 8;

/**
 * Lays bytes in a buffer that grows.
 *
 * The methods each check for room. A hot loop checks once per record instead:
 *
 *     let at = out.reserve(name.length + NUMBER_BYTES);
 *     at = name.put(out.view, at);
 *     out.commit(putInteger(out.view, at, id));
 */
export class ByteBuffer {
  /** `reserve` may replace these two, so read them afterwards. */
  view: DataView;
  buffer: Buffer;
  protected used = 0;

  constructor(capacity = 1024) {
    this.buffer = Buffer.alloc(capacity);
    this.view = new DataView(this.buffer.buffer);
  }

  /** How many bytes were laid so far. */
  get size(): number {
    return this.used;
  }

  /** How many more bytes fit without a `reserve`. */
  get room(): number {
    return this.buffer.length - this.used - SLACK;
  }

  /** What the buffer holds, until more is laid. */
  get contents(): Buffer {
    return this.buffer.subarray(0, this.used);
  }

  /** Makes room for a record of at most `bytes`, however large, and returns its position in `view`. */
  reserve(bytes: number): number {
    if (this.used + bytes + SLACK > this.buffer.length) this.makeRoom(bytes + SLACK);
    return this.used;
  }

  /** Ends the reserved record at `end`. */
  commit(end: number): void {
    this.used = end;
  }

  /** Takes back the last byte of what was just laid, such as the comma after a list's last element. */
  dropLastByte(): void {
    this.used--;
  }

  byte(value: number): void {
    const at = this.reserve(1);
    this.buffer[at] = value;
    this.commit(at + 1);
  }

  bytes(bytes: Uint8Array): void {
    const at = this.reserve(bytes.length);
    this.buffer.set(bytes, at);
    this.commit(at + bytes.length);
  }

  /** As UTF-8. */
  text(text: string): void {
    const at = this.reserve(Buffer.byteLength(text));
    this.commit(at + this.buffer.write(text, at));
  }

  phrase(phrase: Phrase): void {
    const at = this.reserve(phrase.length);
    this.commit(phrase.put(this.view, at));
  }

  integer(value: number): void {
    const at = this.reserve(NUMBER_BYTES);
    this.commit(putInteger(this.view, at, value));
  }

  timestamp(printer: TimestampPrinter, offset: number): void {
    const at = this.reserve(NUMBER_BYTES);
    this.commit(printer.put(this.view, at, offset));
  }

  protected makeRoom(bytes: number): void {
    const { contents } = this;
    this.buffer = Buffer.alloc(Math.max(this.used + bytes, 2 * this.buffer.length));
    this.buffer.set(contents);
    this.view = new DataView(this.buffer.buffer);
  }
}

/** Writes the buffer to a descriptor whenever it is full, and uses it again. */
export class ByteWriter extends ByteBuffer {
  private flushed = 0;

  /** `path` is only for error messages. */
  constructor(
    private readonly fd: number,
    private readonly path: string,
    private readonly capacity: number = CAPACITY,
  ) {
    super(Math.min(capacity, FIRST_CAPACITY));
  }

  override get size(): number {
    return this.flushed + this.used;
  }

  flush(): void {
    blaming(this.path, () => writeFully(this.fd, this.contents));
    this.flushed += this.used;
    this.used = 0;
  }

  protected override makeRoom(bytes: number): void {
    if (this.used + bytes > this.capacity) this.flush();
    if (this.used + bytes > this.buffer.length) super.makeRoom(bytes);
  }
}
