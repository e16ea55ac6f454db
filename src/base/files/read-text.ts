import { closeSync, createReadStream, openSync, readSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { TextDecoder } from 'node:util';
import { constants, createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { causeOf, PlacedError } from '../errors';

const CHUNK_BYTES = 256 << 10;
const GZIP = 0x1f8b;
const UTF8_MARK_BYTES = 3;
const SPACE = 0x20;
const MAX_BLANK_BYTES = 4 << 20;
/** Traces unpack to some tens of times their size, and gzip can give a thousand. Small files may have any ratio. */
const MAX_RATIO = 200;
const FREE_BYTES = 32 << 20;

/**
 * A file's text as chunks of UTF-8: unpacked if it is gzipped, converted from UTF-16, and without a byte order mark.
 * Each chunk may overwrite the one before it. With `mayBeCut`, a gzip file that is cut short gives what it has.
 */
export async function* readText(path: string, { mayBeCut = false } = {}): AsyncGenerator<Buffer> {
  // UTF-8 passes as it is: the readers scan bytes, and spell out those that are invalid.
  let decoder: TextDecoder | false | undefined;
  let blanks = 0;
  try {
    for await (const chunk of isGzipped(path) ? gunzipped(path, mayBeCut) : chunksOf(path)) {
      blanks = chunk.every((byte) => byte <= SPACE) ? blanks + chunk.length : 0;
      if (blanks > MAX_BLANK_BYTES)
        throw new PlacedError(
          `${path} has more blanks in a row than the limit of 4 MiB. Copy it again from its source.`,
        );
      const encoding = decoder === undefined ? getBOMEncoding(chunk) : null;
      decoder ??= encoding?.startsWith('utf-16') ? new TextDecoder(encoding) : false;
      if (decoder) yield Buffer.from(decoder.decode(chunk, { stream: true }));
      else yield encoding ? chunk.subarray(UTF8_MARK_BYTES) : chunk;
    }
  } catch (error) {
    if (error instanceof PlacedError) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith('Z_'))
      throw new PlacedError(
        `${path} is a cut or damaged gzip file (${message}). Copy it again from its source.`,
      );
    throw new PlacedError(`cannot read ${path}: ${causeOf(error)}.`);
  }
}

/** The beginning of that text, or all of it if it has no more than `bytes`. */
export async function readHead(path: string, bytes: number): Promise<Buffer> {
  let head = Buffer.alloc(0);
  for await (const chunk of readText(path, { mayBeCut: true })) {
    head = Buffer.concat([head, chunk]);
    if (head.length > bytes) break;
  }
  return head;
}

/** Joins what is left of a text to its next chunk, in one reused buffer. */
export class ChunkJoiner {
  private buffer = Buffer.alloc(0);

  /** The result overwrites the last one, of which `rest` may be a part. */
  join(rest: Buffer, chunk: Buffer): Buffer {
    const size = rest.length + chunk.length;
    if (size > this.buffer.length) this.buffer = Buffer.allocUnsafeSlow(2 * size);
    // A long value stays where it is, or each chunk would move all of it again.
    if (rest.buffer !== this.buffer.buffer || rest.byteOffset > 0) rest.copy(this.buffer);
    chunk.copy(this.buffer, rest.length);
    return this.buffer.subarray(0, size);
  }
}

export function isGzipped(path: string): boolean {
  const magic = Buffer.alloc(2);
  const fd = openSync(path, 'r');
  try {
    readSync(fd, magic, 0, magic.length, 0);
  } finally {
    closeSync(fd);
  }
  return magic.readUInt16BE() === GZIP;
}

async function* gunzipped(path: string, mayBeCut: boolean): AsyncGenerator<Buffer> {
  const bytes = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const finishFlush = mayBeCut ? constants.Z_SYNC_FLUSH : constants.Z_FINISH;
  // Whoever reads the last stream gets the error.
  const gunzip = pipeline(bytes, createGunzip({ chunkSize: CHUNK_BYTES, finishFlush }), () => {});
  let unpacked = 0;
  for await (const chunk of gunzip) {
    unpacked += chunk.length;
    if (unpacked > FREE_BYTES + MAX_RATIO * gunzip.bytesWritten)
      throw new PlacedError(
        `${path} unpacks to more than the limit of ${MAX_RATIO} times its size. If it is a trace, gunzip it first.`,
      );
    yield chunk;
  }
}

/** A stream would take a new buffer and a trip to another thread for each chunk, which costs more than the read. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  const fd = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) {
      yield buffer.subarray(0, size);
      // Yields, so that the event loop of a program that uses the library keeps running.
      await setImmediate();
    }
  } finally {
    closeSync(fd);
  }
}
