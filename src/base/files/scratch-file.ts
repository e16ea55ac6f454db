import { closeSync, readSync } from 'node:fs';
import { openScratchFile } from './draft';
import { blaming } from './output-error';
import { writeFully } from './write-fully';

/** This many bytes stay in memory, so that a small trace needs no temporary file. */
const HELD_BYTES = 4 << 20;

/** Room on disk for what does not fit in memory. The file has no name. */
export class ScratchFile {
  size = 0;
  private fd?: number;
  /** All that was written, until there is a file. */
  private held = Buffer.alloc(0);
  private readonly label: string;

  constructor(private readonly folder: string) {
    this.label = `a temporary file in ${folder} (--tmp-dir moves it)`;
  }

  /** Returns the offset. */
  write(view: ArrayBufferView, offset: number = this.size): number {
    const bytes = bytesOf(view);
    const end = offset + bytes.length;
    if (this.fd === undefined && end <= HELD_BYTES) {
      if (end > this.held.length) this.held = Buffer.concat([this.held], Math.min(4 * end, HELD_BYTES));
      this.held.set(bytes, offset);
    } else {
      blaming(this.label, () => writeFully(this.fd ?? this.moveToDisk(), bytes, offset));
    }
    this.size = Math.max(this.size, end);
    return offset;
  }

  read(target: ArrayBufferView, offset: number): void {
    const { fd } = this;
    const bytes = bytesOf(target);
    if (fd === undefined) this.held.copy(bytes, 0, offset, offset + bytes.length);
    else blaming(this.label, () => readSync(fd, bytes, 0, bytes.length, offset));
  }

  private moveToDisk(): number {
    this.fd = openScratchFile(this.folder);
    writeFully(this.fd, this.held.subarray(0, this.size), 0);
    this.held = Buffer.alloc(0);
    return this.fd;
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }
}

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);
