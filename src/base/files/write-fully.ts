import { writeSync } from 'node:fs';
import { claimRoom } from './write-limit';

const NEVER_SIGNALLED = new Int32Array(new SharedArrayBuffer(4));

/** Writes all of `bytes`, through short writes and full non-blocking pipes. */
export function writeFully(fd: number, bytes: Uint8Array, position?: number): void {
  claimRoom(fd, bytes.length);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(
        fd,
        bytes,
        done,
        bytes.length - done,
        position === undefined ? null : position + done,
      );
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      // Node has no synchronous poll(2), so give the reader a millisecond.
      Atomics.wait(NEVER_SIGNALLED, 0, 0, 1);
    }
  }
}
