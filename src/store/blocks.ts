// The store keeps everything in blocks: runs of bytes that are appended once, and found again by their place.
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { addon } from '../base/addon/addon';
import { UserError } from '../base/errors';
import { ScratchFile } from '../base/files/scratch-file';

export interface Place {
  readonly offset: number;
  readonly bytes: number;
  /** Only a compressed block has these: its size when inflated, and the CRC-32C of what is stored. */
  readonly plainBytes?: number;
  readonly checksum?: number;
}

/** The least that zlib takes. */
const SMALLEST_CHUNK = constants.Z_MIN_CHUNK;

export const compress = (plain: Uint8Array): Buffer =>
  deflateRawSync(plain, { level: constants.Z_BEST_SPEED });

export class BlockReader {
  /** `label` names the file in errors. */
  constructor(
    private readonly file: Pick<ScratchFile, 'read'>,
    private readonly label: string,
  ) {}

  /** The result is the caller's to keep, and starts at a multiple of 8. */
  read({ offset, bytes, plainBytes }: Place): Buffer {
    const stored = Buffer.allocUnsafe(bytes);
    this.file.read(stored, offset);
    if (plainBytes === undefined) return stored;
    try {
      // With room to spare, zlib makes one buffer and no copy.
      const chunkSize = Math.max(SMALLEST_CHUNK, plainBytes + 1);
      const plain = inflateRawSync(stored, { chunkSize, maxOutputLength: chunkSize });
      if (plain.length === plainBytes) return plain;
    } catch {
      // Reported below.
    }
    throw this.damaged();
  }

  /** For a block whose content makes no sense, though its checksum holds. */
  damaged(): UserError {
    return new UserError(`${this.label} is damaged: a block makes no sense. Copy it again from its source.`);
  }
}

/** Blocks in a nameless file. What is only waiting to be read back is quicker left uncompressed. */
export class BlockFile extends BlockReader {
  readonly scratch: ScratchFile;

  constructor(
    tmpFolder: string,
    private readonly compresses = false,
  ) {
    const scratch = new ScratchFile(tmpFolder);
    super(scratch, `a temporary file in ${tmpFolder}`);
    this.scratch = scratch;
  }

  append(plain: Uint8Array): Place {
    if (!this.compresses) return { offset: this.scratch.write(plain), bytes: plain.length };
    const stored = compress(plain);
    const offset = this.scratch.write(stored);
    return { offset, bytes: stored.length, plainBytes: plain.length, checksum: addon.checksum(stored) };
  }

  close(): void {
    this.scratch.close();
  }
}
