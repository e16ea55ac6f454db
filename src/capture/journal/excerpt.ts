// Copies a stretch of a growing journal into one that stands alone, with only the texts that its records use.
import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { addon } from '../../base/addon/addon';
import { blaming } from '../../base/files/output-error';
import { writeFully } from '../../base/files/write-fully';
import { BlockFile, type Place } from '../../store/blocks';
import { decodeLaunch, type EndBlock, encodeEnd } from '../metadata';
import { type Block, CaptureFile } from './capture-file';
import { FactIndex, type FactSpan, lastingFactsIn, UsedTexts } from './excerpt-names';
import { OperationTable } from './facts/operation-table';
import {
  BLOCK_HEADER_BYTES,
  BLOCK_MAGIC,
  BlockField,
  BlockType,
  FILE_HEADER_BYTES,
  PAGE_HEADER_PAYLOAD_BYTES,
} from './layout';
import { forgetLostEvents, isLater, type PageHeader, parsePageHeader } from './pages';

/** Where the last excerpt ended, and how the next one finds what it needs from before that. */
export interface Bookmark {
  readonly position: number;
  readonly facts: readonly FactSpan[];
  readonly anchors: readonly Uint8Array[];
}

export const START: Bookmark = { position: 0, facts: [], anchors: [] };

export interface Stretch {
  readonly from: Bookmark;
  readonly to: number;
  /**
   * How far to read for names. That is later than the end, since a name can come from a thread that is collected
   * afterwards.
   */
  readonly namesTo: number;
}

type Content = Omit<Block, 'offset' | 'position'>;

/** A block that waits in the spool until all the texts in use are known. */
interface Spooled extends Omit<Content, 'payload'> {
  readonly place: Place;
  /** Whether the block lies in the stretch. If not, only its facts are wanted. */
  readonly isInside: boolean;
}

const MAX_ANCHORS = 8192;
const WRITE_BYTES = 1 << 20;
const NOBODY = { process: 0, pid: 0, thread: 0 };

/** Reads the stretch and the earlier blocks that hold its names, or all that a flight recorder holds. */
export function writeExcerpt(source: string, target: string, stretch: Stretch, end: EndBlock): Bookmark {
  const file = new CaptureFile(source);
  const spool = new BlockFile(dirname(target));
  try {
    const excerpt = new Excerpt(file, spool, stretch);
    const bookmark = excerpt.read();
    blaming(target, () => {
      const fd = openSync(target, 'wx');
      try {
        writeAll(fd, excerpt.bytes(end));
      } finally {
        closeSync(fd);
      }
    });
    if (file.damagedBytes > 0) throw new Error('the capture that it is made from is damaged');
    return bookmark;
  } finally {
    spool.close();
    file.close();
  }
}

/** The stretch is read only once, as a flight recorder may overwrite it at any time. */
class Excerpt {
  private readonly blocks: Generator<Block>;
  private readonly beginning: Buffer;
  private readonly texts: UsedTexts;
  private readonly spooled: Spooled[] = [];
  private readonly anchors: Uint8Array[];
  private lost?: PageHeader;
  private lostPayload = Buffer.alloc(PAGE_HEADER_PAYLOAD_BYTES);

  constructor(
    private readonly file: CaptureFile,
    private readonly spool: BlockFile,
    private readonly stretch: Stretch,
  ) {
    const header = Buffer.alloc(FILE_HEADER_BYTES);
    file.readInto(header, 0);
    this.blocks = blocksFrom(file, stretch.from.position);
    const first: Block | undefined = this.blocks.next().value;
    const launch = first?.type === BlockType.Launch && decodeLaunch(first.payload);
    if (!launch) throw new Error('the capture has lost its first block');
    this.beginning = Buffer.concat([header, encode(first)]);
    this.texts = new UsedTexts(new OperationTable(launch.operations));
    this.anchors = [...stretch.from.anchors];
  }

  read(): Bookmark {
    const { from, to, namesTo } = this.stretch;
    const [index, anchors] = [new FactIndex(from.facts), [...from.anchors]];
    for (const block of this.blocks) {
      const { type, position, payload } = block;
      if (position >= namesTo) break;
      const isInside = position >= from.position && position < to;
      const isCarried = isInside && !this.file.isPaged;
      if (type === BlockType.Page) this.addPage(payload);
      else if (type === BlockType.Anchor) {
        this.anchors.push(encode(block));
        if (isCarried) anchors.push(encode(block));
      } else if (type === BlockType.Records) {
        if (isInside) this.texts.addUses(block);
        if (isCarried) index.add(block);
        this.addToSpool(block, isInside);
      } else if (type === BlockType.Loss && isInside) this.addToSpool(block, true);
    }
    // What an earlier excerpt holds is not missing from this one.
    if (this.lost && this.lost.lostPosition <= from.position) forgetLostEvents(this.lostPayload);
    return { position: to, facts: index.spans, anchors: thinned(anchors) };
  }

  *bytes(end: EndBlock): Generator<Uint8Array> {
    const { file, texts } = this;
    yield this.beginning;
    yield encode({ ...NOBODY, type: BlockType.Page, payload: this.lostPayload });
    yield* this.anchors;
    // The file reads only forwards, until it is refreshed.
    file.refresh();
    for (const span of this.stretch.from.facts.filter((span) => texts.needs(span))) {
      for (const block of file.blocks(span.first)) {
        if (block.type === BlockType.Records) yield* this.wanted(block, false);
        if (block.position >= span.last) break;
      }
    }
    for (const { place, isInside, ...origin } of this.spooled) {
      const block = { ...origin, payload: this.spool.read(place) };
      yield* block.type === BlockType.Records ? this.wanted(block, isInside) : [encode(block)];
    }
    yield encode({ ...NOBODY, type: BlockType.End, payload: encodeEnd(end) });
  }

  private *wanted(block: Content, isInside: boolean): Generator<Buffer> {
    const payload = this.texts.select(block, isInside);
    if (payload.length > 0) yield encode({ ...block, payload });
  }

  private addPage(payload: Buffer): void {
    const page = parsePageHeader(payload);
    if (page && isLater(page, this.lost)) [this.lost, this.lostPayload] = [page, Buffer.from(payload)];
  }

  private addToSpool(block: Block, isInside: boolean): void {
    const { type, process, pid, thread } = block;
    const payload = isInside ? block.payload : lastingFactsIn(block.payload);
    if (payload.length > 0)
      this.spooled.push({ type, process, pid, thread, isInside, place: this.spool.append(payload) });
  }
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

function writeAll(fd: number, parts: Iterable<Uint8Array>): void {
  const pending: Uint8Array[] = [];
  let pendingBytes = 0;
  for (const part of parts) {
    pending.push(part);
    pendingBytes += part.length;
    if (pendingBytes < WRITE_BYTES) continue;
    writeFully(fd, Buffer.concat(pending.splice(0)));
    pendingBytes = 0;
  }
  writeFully(fd, Buffer.concat(pending));
}

function encode({ type, process, pid, thread, payload }: Content): Buffer {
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
