import { closeSync, readSync } from 'node:fs';
import { openScratchFile } from './draft';
import { blaming } from './output-error';
import { writeFully } from './write-fully';

/** Room on disk for what does not fit in memory. The file has no name, and is made at the first write. */
export class ScratchFile {
  size = 0;
  private fd?: number;
  private readonly label: string;

  constructor(private readonly folder: string) {
    this.label = `a temporary file in ${folder} (--tmp-dir moves it)`;
  }

  /** Returns the offset. */
  write({ buffer, byteOffset, byteLength }: ArrayBufferView, offset: number = this.size): number {
    blaming(this.label, () => {
      this.fd ??= openScratchFile(this.folder);
      writeFully(this.fd, new Uint8Array(buffer, byteOffset, byteLength), offset);
    });
    this.size = Math.max(this.size, offset + byteLength);
    return offset;
  }

  read(target: NodeJS.ArrayBufferView, offset: number): void {
    blaming(this.label, () => readSync(this.fd as number, target, 0, target.byteLength, offset));
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }
}
