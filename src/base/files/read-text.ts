import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { causeOf, PlacedError } from '../errors';

const CHUNK_BYTES = 256 << 10;
const GZIP = 0x1f8b;
const MARKS: readonly (readonly [bytes: string, encoding: string])[] = [
  ['efbbbf', 'utf-8'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
];

/** A file's text as chunks of UTF-8: unpacked if it is gzipped, converted from UTF-16, and without a byte order mark. */
export async function* readText(path: string): AsyncGenerator<Buffer> {
  let convert: ((chunk: Buffer) => Buffer) | undefined;
  try {
    for await (const chunk of await unpacked(path)) {
      if (convert) {
        yield convert(chunk);
        continue;
      }
      const [mark, encoding] = MARKS.find(([bytes]) => chunk.toString('hex', 0, 3).startsWith(bytes)) ?? [
        '',
        'utf-8',
      ];
      const decoder = encoding === 'utf-8' ? undefined : new TextDecoder(encoding);
      convert = (bytes) => (decoder ? Buffer.from(decoder.decode(bytes, { stream: true })) : bytes);
      yield convert(chunk.subarray(mark.length / 2));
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
