// A job may have more files than a process may hold open. Of those that a thread reads, only the latest stay open.
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { causeOf, UserError } from '../errors';

/** A few threads have this many each, under the usual limit of 1,024. */
const MOST_OPEN = 100;
/** The oldest is first. */
const descriptors = new Map<PooledFile, number>();

/** A file that is open for reading. */
export class PooledFile {
  private readonly absolute: string;
  private readonly inode: bigint;

  constructor(private readonly path: string) {
    this.absolute = resolve(path);
    this.inode = this.open();
  }

  /** The descriptor, which is valid only until another file is opened. */
  get fd(): number {
    if (!descriptors.has(this) && this.open() !== this.inode) {
      this.close();
      throw new UserError(`${this.path} was replaced while it was being read. Try again.`);
    }
    return descriptors.get(this) as number;
  }

  close(): void {
    const fd = descriptors.get(this);
    descriptors.delete(this);
    if (fd !== undefined) closeSync(fd);
  }

  /** Returns its inode. */
  private open(): bigint {
    if (descriptors.size === MOST_OPEN) descriptors.keys().next().value?.close();
    try {
      // A named pipe that nobody writes to would block.
      const fd = openSync(this.absolute, constants.O_RDONLY | constants.O_NONBLOCK);
      descriptors.set(this, fd);
      return fstatSync(fd, { bigint: true }).ino;
    } catch (error) {
      throw new UserError(`cannot open ${this.path}: ${causeOf(error)}.`);
    }
  }
}
