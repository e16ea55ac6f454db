import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { causeOf, UserError } from '../errors';
import { addon } from './addon';
import {
  BLOCK_HEADER_BYTES,
  BLOCK_MAGIC,
  BlockField,
  type BlockType,
  CAPTURE_VERSION,
  FILE_HEADER_BYTES,
  FILE_MAGIC,
  MAX_PAYLOAD_BYTES,
} from './layout';

export interface Block {
  readonly type: BlockType;
  /** The key of the process that it came from; 0 for the collector. */
  readonly process: number;
  readonly pid: number;
  readonly thread: number;
  /** Valid until the next block is read. */
  readonly payload: Buffer;
  /** Of the payload, in the file. */
  readonly offset: number;
}

/** Each false start costs a checksum, so a file made of them must not be searched to its end. */
const MAX_FALSE_STARTS = 1000;

/** The blocks of a capture. Whatever fails its checksum is skipped and counted. */
export class CaptureFile {
  /** Bytes between whole blocks that are not one. */
  damagedBytes = 0;
  /** Bytes after the last whole block. */
  trailingBytes = 0;

  private readonly fd: number;
  private size: number;
  private readonly buffer = Buffer.allocUnsafeSlow(MAX_PAYLOAD_BYTES + BLOCK_HEADER_BYTES);
  private buffered = { from: 0, to: 0 };

  constructor(readonly path: string) {
    try {
      // A named pipe that nobody writes to would block.
      this.fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    } catch (error) {
      throw new UserError(`cannot open ${path}: ${causeOf(error)}.`);
    }
    const status = fstatSync(this.fd);
    this.size = status.isFile() ? status.size : 0;
    const complaint = this.checkHeader();
    if (!complaint) return;
    this.close();
    throw new UserError(`${path} ${complaint}`);
  }

  /** Takes in what was written since the file was opened. */
  refresh(): void {
    this.size = fstatSync(this.fd).size;
    this.buffered = { from: 0, to: 0 };
  }

  close(): void {
    closeSync(this.fd);
  }

  *blocks(from = FILE_HEADER_BYTES): Generator<Block> {
    let end = from;
    let falseStarts = 0;
    for (let at = end; at + BLOCK_HEADER_BYTES <= this.size && falseStarts < MAX_FALSE_STARTS; ) {
      const found = this.buffer.readUInt32LE(this.load(at, BLOCK_HEADER_BYTES)) === BLOCK_MAGIC;
      const block = found ? this.blockAt(at) : undefined;
      if (block) {
        this.damagedBytes += at - end;
        at = end = block.offset + Math.ceil(block.payload.length / 8) * 8;
        yield block;
      } else {
        falseStarts += Number(found);
        at += 8;
      }
    }
    this.trailingBytes = Math.max(0, this.size - end);
  }

  /** Fills `target` with the bytes at `offset`. */
  readInto(target: Buffer, offset: number): void {
    for (let done = 0; done < target.length; ) {
      const read = readSync(this.fd, target, done, target.length - done, offset + done);
      if (read === 0) throw new UserError(`${this.path} shrank while it was being read. Try again.`);
      done += read;
    }
  }

  private checkHeader(): string | undefined {
    const header = this.bytes(0, Math.min(this.size, FILE_HEADER_BYTES));
    const magic = header.toString('latin1', 0, FILE_MAGIC.length);
    if (header.length > 0 && header.length < FILE_HEADER_BYTES && FILE_MAGIC.startsWith(magic)) {
      return 'is cut short in its header. Copy it again from its source.';
    }
    if (magic !== FILE_MAGIC) {
      return 'is not a rocprof-ts capture. `-f capture` makes one.';
    }
    const version = header.readUInt32LE(FILE_MAGIC.length);
    if (version <= CAPTURE_VERSION) return undefined;
    return `is a capture of version ${version}, and this release reads up to ${CAPTURE_VERSION}. Update rocprof-ts.`;
  }

  private blockAt(at: number): Block | undefined {
    const payloadBytes = this.bytes(at, BLOCK_HEADER_BYTES).readUInt32LE(BlockField.Bytes);
    const offset = at + BLOCK_HEADER_BYTES;
    if (payloadBytes > MAX_PAYLOAD_BYTES || offset + payloadBytes > this.size) return undefined;
    const block = this.bytes(at, BLOCK_HEADER_BYTES + payloadBytes);
    if (addon.checksum(block.subarray(BlockField.Type)) !== block.readUInt32LE(BlockField.Checksum))
      return undefined;
    return {
      type: block.readUInt32LE(BlockField.Type),
      process: block.readUInt32LE(BlockField.Process),
      pid: block.readUInt32LE(BlockField.Pid),
      thread: block.readUInt32LE(BlockField.Thread),
      payload: block.subarray(BLOCK_HEADER_BYTES),
      offset,
    };
  }

  private bytes(at: number, length: number): Buffer {
    const start = this.load(at, length);
    return this.buffer.subarray(start, start + length);
  }

  /** Reads ahead, keeping what is there already. Returns where the bytes at `at` are in the buffer. */
  private load(at: number, length: number): number {
    const { from, to } = this.buffered;
    if (at + length <= to) return at - from;
    const kept = at < to ? this.buffer.copy(this.buffer, 0, at - from, to - from) : 0;
    const total = Math.min(this.buffer.length, this.size - at);
    this.readInto(this.buffer.subarray(kept, total), at + kept);
    this.buffered = { from: at, to: at + total };
    return 0;
  }
}
