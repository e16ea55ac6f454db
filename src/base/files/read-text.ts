import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { TextDecoder } from 'node:util';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { causeOf, PlacedError } from '../errors';

const CHUNK_BYTES = 256 << 10;
const GZIP = 0x1f8b;
const UTF8_MARK_BYTES = 3;

/** A file's text as chunks of UTF-8: unpacked if it is gzipped, converted from UTF-16, and without a byte order mark. */
export async function* readText(path: string): AsyncGenerator<Buffer> {
  // UTF-8 passes as it is: the readers scan bytes, and spell out those that are invalid.
  let decoder: TextDecoder | false | undefined;
  try {
    for await (const chunk of await unpacked(path)) {
      const encoding = decoder === undefined ? getBOMEncoding(chunk) : null;
      decoder ??= encoding?.startsWith('utf-16') ? new TextDecoder(encoding) : false;
      if (decoder) yield Buffer.from(decoder.decode(chunk, { stream: true }));
      else yield encoding ? chunk.subarray(UTF8_MARK_BYTES) : chunk;
    }
  } catch (error) {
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
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of readText(path)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > bytes) break;
  }
  return Buffer.concat(chunks);
}

export async function isGzipped(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  return buffer.readUInt16BE() === GZIP;
}

async function unpacked(path: string): Promise<Readable> {
  const gzipped = await isGzipped(path);
  const bytes = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  // Whoever reads the last stream gets the error.
  return gzipped ? pipeline(bytes, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : bytes;
}
