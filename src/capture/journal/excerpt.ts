// Copies a stretch of a growing capture into one that stands alone.
import { closeSync, openSync, writeSync } from 'node:fs';
import { addon } from '../../base/addon/addon';
import { blaming } from '../../base/files/output-error';
import { writeFully } from '../../base/files/write-fully';
import { type EndBlock, encodeEnd } from '../metadata';
import { type Block, CaptureFile } from './capture-file';
import {
  BLOCK_HEADER_BYTES,
  BLOCK_MAGIC,
  BlockField,
  BlockType,
  cellsIn,
  cellsOf,
  detailOf,
  FactType,
  FILE_HEADER_BYTES,
  RecordType,
  typeOf,
} from './layout';
import {
  forgetLostEvents,
  isLater,
  PAGE_HEADER_PAYLOAD_BYTES,
  type PageHeader,
  parsePageHeader,
} from './pages';

/** Where the last excerpt ended, and the blocks before that which the next one needs. */
export interface Bookmark {
  readonly position: number;
  readonly names: readonly Uint8Array[];
  readonly anchors: readonly Uint8Array[];
}

export const START: Bookmark = { position: 0, names: [], anchors: [] };

export interface Stretch {
  readonly from: Bookmark;
  readonly to: number;
  /** A later position. A record's name can come from another thread, which is collected after it. */
  readonly namesTo: number;
}

const MAX_ANCHORS = 8192;
const WRITE_BYTES = 1 << 20;
const NOBODY = { process: 0, pid: 0, thread: 0 };

/** Reads only the stretch itself, or of a capture of limited size what that still holds. */
export function writeExcerpt(source: string, target: string, stretch: Stretch, end: EndBlock): Bookmark {
  const file = new CaptureFile(source);
  try {
    return blaming(target, () => {
      const fd = openSync(target, 'wx');
      try {
        return copy(file, fd, stretch, end);
      } finally {
        closeSync(fd);
      }
    });
  } finally {
    file.close();
  }
}

function copy(file: CaptureFile, fd: number, { from, to, namesTo }: Stretch, end: EndBlock): Bookmark {
  const pending: Uint8Array[] = [];
  let pendingBytes = 0;
  function flush(): void {
    writeFully(fd, Buffer.concat(pending.splice(0)));
    pendingBytes = 0;
  }
  function write(bytes: Uint8Array): void {
    pending.push(bytes);
    pendingBytes += bytes.length;
    if (pendingBytes >= WRITE_BYTES) flush();
  }

  const blocks = blocksFrom(file, from.position);
  const header = Buffer.alloc(FILE_HEADER_BYTES);
  file.readInto(header, 0);
  const first: Block | undefined = blocks.next().value;
  if (first?.type !== BlockType.Launch) throw new Error('the capture has lost its first block');
  const beginning = Buffer.concat([header, encode(first)]);
  write(beginning);
  // Filled in last: events can be overwritten while we copy.
  write(encode({ ...NOBODY, type: BlockType.Page, payload: Buffer.alloc(PAGE_HEADER_PAYLOAD_BYTES) }));
  for (const block of [...from.names, ...from.anchors]) write(block);

  const [names, anchors] = [[...from.names], [...from.anchors]];
  let lost: PageHeader | undefined;
  let lostPayload = Buffer.alloc(PAGE_HEADER_PAYLOAD_BYTES);
  for (const block of blocks) {
    const { type, position } = block;
    if (position >= namesTo) break;
    const isInside = position >= from.position && position < to;
    const isCarried = isInside && !file.isPaged;
    if (type === BlockType.Page) {
      const page = parsePageHeader(block.payload);
      if (page && isLater(page, lost)) [lost, lostPayload] = [page, Buffer.from(block.payload)];
    } else if (type === BlockType.Anchor) {
      write(encode(block));
      if (isCarried) anchors.push(encode(block));
    } else if (type === BlockType.Records) {
      const facts = isInside && !isCarried ? undefined : namesIn(block);
      if (isInside) write(encode(block));
      else if (facts) write(facts);
      if (isCarried && facts) names.push(facts);
    } else if (type === BlockType.Loss && isInside) write(encode(block));
  }
  if (file.damagedBytes > 0) throw new Error('the capture that it is made from is damaged');
  write(encode({ ...NOBODY, type: BlockType.End, payload: encodeEnd(end) }));
  flush();
  // What an earlier excerpt holds is not missing from this one.
  if (lost && lost.lostPosition <= from.position) forgetLostEvents(lostPayload);
  const page = encode({ ...NOBODY, type: BlockType.Page, payload: lostPayload });
  writeSync(fd, page, 0, page.length, beginning.length);
  return { position: to, names, anchors: thinned(anchors) };
}

/** The first block, and then at least those from `position` on. */
function* blocksFrom(file: CaptureFile, position: number): Generator<Block> {
  for (const block of file.blocks()) {
    const canSkip = !file.isPaged && block.position > FILE_HEADER_BYTES && block.position < position;
    if (canSkip) return yield* file.blocks(position);
    yield block;
  }
}

/** Old anchors only serve the beginnings of long ranges. */
function thinned(anchors: Uint8Array[]): Uint8Array[] {
  if (anchors.length <= MAX_ANCHORS) return anchors;
  return thinned(anchors.filter((_, index) => index % 2 === 0 || index >= anchors.length - MAX_ANCHORS / 2));
}

/** A block of just the facts in this one that hold for the whole run. */
function namesIn(block: Block): Buffer | undefined {
  const cells = cellsIn(block.payload);
  const facts: Buffer[] = [];
  for (let at = 0, size = 0; at < cells.length; at += size) {
    size = cellsOf(cells[at]);
    if (size === 0 || at + size > cells.length) break;
    if (typeOf(cells[at]) === RecordType.Fact && detailOf(cells[at]) !== FactType.UnseenWork)
      facts.push(block.payload.subarray(4 * at, 4 * (at + size)));
  }
  return facts.length > 0 ? encode({ ...block, payload: Buffer.concat(facts) }) : undefined;
}

function encode({ type, process, pid, thread, payload }: Omit<Block, 'offset' | 'position'>): Buffer {
  const bytes = Buffer.alloc(BLOCK_HEADER_BYTES + Math.ceil(payload.length / 8) * 8);
  bytes.writeUInt32LE(BLOCK_MAGIC, 0);
  bytes.writeUInt32LE(type, BlockField.Type);
  bytes.writeUInt32LE(payload.length, BlockField.Bytes);
  bytes.writeUInt32LE(process, BlockField.Process);
  bytes.writeUInt32LE(pid, BlockField.Pid);
  bytes.writeUInt32LE(thread, BlockField.Thread);
  const end = BLOCK_HEADER_BYTES + payload.copy(bytes, BLOCK_HEADER_BYTES);
  bytes.writeUInt32LE(addon.checksum(bytes.subarray(BlockField.Type, end)), BlockField.Checksum);
  return bytes;
}
