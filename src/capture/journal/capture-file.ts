import { addon } from '../../base/addon/addon';
import { CaptureBytes } from '../header';
import {
  BLOCK_HEADER_BYTES,
  BLOCK_MAGIC,
  BlockField,
  BlockType,
  FILE_HEADER_BYTES,
  MAX_PAYLOAD_BYTES,
  PAGE_HEADER_PAYLOAD_BYTES,
} from './layout';
import { type PageHeader, type Paging, parsePageHeader, parsePaging } from './pages';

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
  /** Among the events: see native/protocol/capture_file.h. Negative in a page of names. */
  readonly position: number;
}

interface Page extends PageHeader {
  readonly at: number;
  readonly block: Block;
}

const PAGE_HEADER_BYTES = BLOCK_HEADER_BYTES + PAGE_HEADER_PAYLOAD_BYTES;
/** A page's header may be being written as we read it. */
const HEADER_READS = 3;

/** What is read should still be in the processor's cache when it is checked. */
const READ_AHEAD_BYTES = 256 << 10;

/** Each false start costs a checksum, so a file made of them must not be searched to its end. */
const MAX_FALSE_STARTS = 1000;

/** The blocks of a journal. Whatever fails its checksum is skipped and counted. */
export class CaptureFile {
  /** Bytes between whole blocks that are not one. */
  damagedBytes = 0;
  /** Bytes after the last whole block. */
  trailingBytes = 0;
  /** Whether its size is limited. Known once the second block is read. */
  isPaged = false;

  private readonly source: CaptureBytes;
  private readonly buffer = Buffer.allocUnsafeSlow(MAX_PAYLOAD_BYTES + BLOCK_HEADER_BYTES);
  private buffered = { from: 0, to: 0 };
  private falseStarts = 0;

  constructor(source: CaptureBytes | string) {
    this.source = typeof source === 'string' ? new CaptureBytes(source) : source;
  }

  /** Takes in what was written since the file was opened. */
  refresh(): void {
    this.source.refresh();
    this.buffered = { from: 0, to: 0 };
    // A block that was still being written was counted as a false start.
    this.falseStarts = 0;
  }

  close(): void {
    this.source.close();
  }

  /** `from` is where a block begins. A capture of limited size can only be read from its start. */
  *blocks(from = FILE_HEADER_BYTES): Generator<Block> {
    for (const block of this.scan(from, this.source.size)) {
      const paging = block.type === BlockType.Paging && parsePaging(block.payload);
      if (paging) return yield* this.pagedBlocks(paging);
      yield block;
    }
  }

  /** Fills `target` with the bytes at `offset`. */
  readInto(target: Buffer, offset: number): void {
    this.source.read(target, offset);
  }

  private *scan(from: number, to: number, shift = 0): Generator<Block> {
    let end = from;
    for (let at = end; at + BLOCK_HEADER_BYTES <= to && this.falseStarts < MAX_FALSE_STARTS; ) {
      const found = this.buffer.readUInt32LE(this.load(at, BLOCK_HEADER_BYTES)) === BLOCK_MAGIC;
      const block = found ? this.blockAt(at, to, shift) : undefined;
      if (block) {
        this.damagedBytes += at - end;
        at = end = block.offset + Math.ceil(block.payload.length / 8) * 8;
        yield block;
      } else {
        this.falseStarts += Number(found);
        at += 8;
      }
    }
    if (this.isPaged) this.damagedBytes += Math.max(0, to - end);
    else this.trailingBytes = Math.max(0, to - end);
  }

  /** The pages' headers, the names, and then the events from the oldest on. The file may be in use. */
  private *pagedBlocks({ first, pageBytes }: Paging): Generator<Block> {
    this.isPaged = true;
    const pages: Page[] = [];
    for (let at = first; at + PAGE_HEADER_BYTES <= this.source.size; at += pageBytes) {
      const page = this.pageAt(at);
      if (page && page.used <= pageBytes) pages.push(page);
      else this.damagedBytes += Math.min(pageBytes, this.source.size - at);
    }
    this.source.refresh();
    pages.sort((a, b) => Number(b.holdsNames) - Number(a.holdsNames) || a.sequence - b.sequence);
    for (const { block } of pages) yield block;
    for (const { at, used, sequence, holdsNames } of pages) {
      const to = Math.min(at + used, this.source.size);
      this.readInto(this.buffer.subarray(0, to - at), at);
      this.buffered = { from: at, to };
      const now = this.pageAt(at);
      const shift = holdsNames ? Number.NEGATIVE_INFINITY : sequence * pageBytes - at;
      if (now && now.sequence !== sequence) yield now.block;
      else yield* this.scan(at + PAGE_HEADER_BYTES, to, shift);
    }
  }

  private pageAt(at: number): Page | undefined {
    const bytes = Buffer.alloc(PAGE_HEADER_BYTES);
    for (let read = 0; read < HEADER_READS; read++) {
      this.readInto(bytes, at);
      const block = blockIn(bytes, at, -1);
      const header = block?.type === BlockType.Page && parsePageHeader(block.payload);
      if (header) return { ...header, at, block };
    }
    return undefined;
  }

  private blockAt(at: number, to: number, shift: number): Block | undefined {
    const payloadBytes = this.bytes(at, BLOCK_HEADER_BYTES).readUInt32LE(BlockField.Bytes);
    if (payloadBytes > MAX_PAYLOAD_BYTES || at + BLOCK_HEADER_BYTES + payloadBytes > to) return undefined;
    return blockIn(this.bytes(at, BLOCK_HEADER_BYTES + payloadBytes), at, at + shift);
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
    const total = Math.min(Math.max(length, READ_AHEAD_BYTES), this.source.size - at);
    this.readInto(this.buffer.subarray(kept, total), at + kept);
    this.buffered = { from: at, to: at + total };
    return 0;
  }
}

function blockIn(bytes: Buffer, at: number, position: number): Block | undefined {
  if (addon.checksum(bytes.subarray(BlockField.Type)) !== bytes.readUInt32LE(BlockField.Checksum))
    return undefined;
  return {
    type: bytes.readUInt32LE(BlockField.Type),
    process: bytes.readUInt32LE(BlockField.Process),
    pid: bytes.readUInt32LE(BlockField.Pid),
    thread: bytes.readUInt32LE(BlockField.Thread),
    payload: bytes.subarray(BLOCK_HEADER_BYTES),
    offset: at + BLOCK_HEADER_BYTES,
    position,
  };
}
