// Reads the few parts of an ELF file that symbols need, and never more of it: a library can have gigabytes.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';

export interface Section {
  readonly name: string;
  readonly type: number;
  readonly offset: number;
  readonly bytes: number;
  /** For a symbol table, the index of the section with its names. */
  readonly link: number;
}

/** ELF, 64 bits, little-endian. */
const MAGIC = '\x7fELF\x02\x01';
const HEADER_BYTES = 64;
const SECTION_BYTES = 64;
const SEGMENT_BYTES = 56;
const PT_INTERP = 3;
const PT_NOTE = 4;
const SHT_NOTE = 7;
const SHT_NOBITS = 8;
const NT_GNU_BUILD_ID = 3;
/** No sound table of section names, and no sound note, is larger. */
const MOST_BYTES = 4 << 20;

const wordAt = (bytes: Buffer, at: number): number => Number(bytes.readBigUInt64LE(at));
const aligned = (bytes: number): number => Math.ceil(bytes / 4) * 4;

/** The C string at `at`. */
export function stringAt(bytes: Buffer, at: number): string {
  const end = bytes.indexOf(0, at);
  return end < 0 ? '' : bytes.toString('utf8', at, end);
}

/** What is cut off or makes no sense reads as absent. */
export class ElfFile {
  readonly status: BigIntStats;
  readonly sections: readonly Section[] = [];
  private readonly segments: readonly Omit<Section, 'name' | 'link'>[] = [];

  private constructor(
    readonly path: string,
    private readonly fd: number,
  ) {
    this.status = fstatSync(fd, { bigint: true });
    const header = this.read(0, HEADER_BYTES);
    if (header.length < HEADER_BYTES || header.toString('latin1', 0, MAGIC.length) !== MAGIC) return;
    this.segments = this.table(wordAt(header, 32), header.readUInt16LE(56), SEGMENT_BYTES).map((entry) => ({
      type: entry.readUInt32LE(0),
      offset: wordAt(entry, 8),
      bytes: wordAt(entry, 32),
    }));
    const entries = this.table(wordAt(header, 40), header.readUInt16LE(60), SECTION_BYTES);
    const namesEntry = entries[header.readUInt16LE(62)];
    const names = namesEntry && this.read(wordAt(namesEntry, 24), wordAt(namesEntry, 32));
    this.sections = entries.map((entry) => ({
      name: names ? stringAt(names, entry.readUInt32LE(0)) : '',
      type: entry.readUInt32LE(4),
      offset: wordAt(entry, 24),
      bytes: wordAt(entry, 32),
      link: entry.readUInt32LE(40),
    }));
  }

  /** Undefined if there is no such file, or it may not be read. */
  static open(path: string): ElfFile | undefined {
    let fd: number;
    try {
      // A named pipe that nobody writes to would block.
      fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    } catch {
      return undefined;
    }
    return new ElfFile(path, fd);
  }

  /** In hexadecimal, or empty. A stripped file may have no sections, and a debug file's segments point nowhere. */
  get buildId(): string {
    const places = [
      ...this.sections.filter(({ type }) => type === SHT_NOTE),
      ...this.segments.filter(({ type }) => type === PT_NOTE),
    ];
    for (const { offset, bytes } of places) {
      const notes = this.read(offset, bytes);
      for (let at = 0; at + 12 <= notes.length; ) {
        const content = at + 12 + aligned(notes.readUInt32LE(at));
        const end = content + notes.readUInt32LE(at + 4);
        if (notes.readUInt32LE(at + 8) === NT_GNU_BUILD_ID && stringAt(notes, at + 12) === 'GNU')
          return notes.toString('hex', content, end);
        at = aligned(end);
      }
    }
    return '';
  }

  get hasLines(): boolean {
    return this.sections.some(({ name, type }) => /^\.z?debug_line$/.test(name) && type !== SHT_NOBITS);
  }

  /** Whether it names a dynamic loader, as every program does that we can trace. So does libc. */
  get hasLoader(): boolean {
    return this.segments.some(({ type }) => type === PT_INTERP);
  }

  /** The name of its separate debug file, or empty. */
  get debugLink(): string {
    const link = this.sections.find(({ name }) => name === '.gnu_debuglink');
    return link ? stringAt(this.read(link.offset, link.bytes), 0) : '';
  }

  /** As many of those bytes as the file has, up to a few MiB. */
  read(offset: number, bytes: number): Buffer {
    const size = this.status.isFile() ? Number(this.status.size) : 0;
    const target = Buffer.allocUnsafeSlow(Math.max(0, Math.min(bytes, size - offset, MOST_BYTES)));
    return target.subarray(0, target.length && readSync(this.fd, target, 0, target.length, offset));
  }

  close(): void {
    closeSync(this.fd);
  }

  private table(offset: number, count: number, entryBytes: number): Buffer[] {
    const bytes = this.read(offset, count * entryBytes);
    return Array.from({ length: Math.floor(bytes.length / entryBytes) }, (_, index) =>
      bytes.subarray(index * entryBytes),
    );
  }
}
