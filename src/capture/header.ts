// Both versions of a capture begin with the same 16 bytes. Version 1 is also the journal that the collector writes.
import { fstatSync, readSync } from 'node:fs';
import { UserError } from '../base/errors';
import { PooledFile } from '../base/files/pooled-file';
import { FILE_HEADER_BYTES, FILE_MAGIC } from './journal/layout';

/** The newest, in which a run keeps its trace. */
export const CAPTURE_VERSION = 2;

/** An open capture of any version that we can read. */
export class CaptureBytes {
  readonly version: number;
  size: number;
  private readonly file: PooledFile;

  constructor(readonly path: string) {
    this.file = new PooledFile(path);
    const status = fstatSync(this.file.fd);
    this.size = status.isFile() ? status.size : 0;
    try {
      this.version = this.readVersion();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Takes in what was written since the file was opened. */
  refresh(): void {
    this.size = fstatSync(this.file.fd).size;
  }

  /** Fills `target` with the bytes at `offset`. */
  read(target: Uint8Array, offset: number): void {
    for (let done = 0; done < target.length; ) {
      const read = readSync(this.file.fd, target, done, target.length - done, offset + done);
      if (read === 0) throw new UserError(`${this.path} shrank while it was being read. Try again.`);
      done += read;
    }
  }

  close(): void {
    this.file.close();
  }

  private readVersion(): number {
    const refusal = (complaint: string): UserError => new UserError(`${this.path} ${complaint}`);
    const header = Buffer.alloc(Math.min(this.size, FILE_HEADER_BYTES));
    this.read(header, 0);
    const magic = header.toString('latin1', 0, FILE_MAGIC.length);
    if (header.length > 0 && header.length < FILE_HEADER_BYTES && FILE_MAGIC.startsWith(magic))
      throw refusal('is cut short in its header. Copy it again from its source.');
    if (magic !== FILE_MAGIC) throw refusal('is not a rocprof-ts capture. `-f capture` makes one.');
    const version = header.readUInt32LE(FILE_MAGIC.length);
    if (version <= CAPTURE_VERSION) return version;
    throw refusal(
      `is a capture of version ${version}, and this release reads up to ${CAPTURE_VERSION}. Update rocprof-ts.`,
    );
  }
}
