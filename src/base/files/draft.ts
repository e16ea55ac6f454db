import { closeSync, openSync, readSync, renameSync, rmSync, unlinkSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { makeFolders } from './folders';
import { writeFully } from './write-fully';

/** An output that is being written. */
export interface Draft {
  readonly fd: number;
  /** Makes it visible, now that it is whole. */
  publish(): void;
  /** Cleans up. Called last, whether or not it was published. */
  release(): void;
}

/** A hidden file beside `path`, which takes that name when whole. */
export function draftFile(path: string): Draft & { readonly temporary: string } {
  makeFolders(dirname(path));
  const temporary = temporaryIn(dirname(path));
  const fd = openSync(temporary, 'wx');
  let open = true;
  let published = false;
  return {
    fd,
    temporary,
    publish() {
      // Network file systems report a full disk only on closing.
      open = false;
      closeSync(fd);
      renameSync(temporary, path);
      published = true;
    },
    release() {
      if (!published) rmSync(temporary, { force: true });
      if (open) closeSync(fd);
    },
  };
}

/** Outputs that share one descriptor. The first writes to it; those opened meanwhile wait on disk. */
export class SharedStream {
  private busy = false;
  private readonly waiting: number[] = [];

  constructor(private readonly fd: number) {}

  draft(): Draft {
    if (this.busy) return this.spool();
    this.busy = true;
    const release = (): void => {
      this.busy = false;
      this.drain();
    };
    return { fd: this.fd, publish: release, release };
  }

  private spool(): Draft {
    const fd = openScratchFile(tmpdir());
    let published = false;
    return {
      fd,
      publish: () => {
        published = true;
        this.waiting.push(fd);
        if (!this.busy) this.drain();
      },
      release: () => {
        if (!published) closeSync(fd);
      },
    };
  }

  private drain(): void {
    const spools = this.waiting.splice(0);
    try {
      for (const spool of spools) copy(spool, this.fd);
    } finally {
      for (const spool of spools) closeSync(spool);
    }
  }
}

/** A file to write and read back, which has no name and so ends with its descriptor. */
export function openScratchFile(folder: string): number {
  const path = temporaryIn(folder);
  const fd = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return fd;
}

/** How the paths of this process's drafts in `folder` begin. Hosts may share the folder. */
export function draftPrefix(folder: string): string {
  return `${folder}/.rocprof-ts-${hostname().slice(0, 64)}-${process.pid}-`;
}

/** A new path for a draft. Its name is short, so that it fits wherever the final name does. */
export function temporaryIn(folder: string): string {
  return `${draftPrefix(folder)}${Math.random().toString(36).slice(2)}.tmp`;
}

/** Copies all of the file `from` to the current position of `to`. */
export function copy(from: number, to: number): void {
  const chunk = Buffer.allocUnsafe(256 * 1024);
  for (let position = 0; ; ) {
    const size = readSync(from, chunk, 0, chunk.length, position);
    if (size === 0) return;
    writeFully(to, chunk.subarray(0, size));
    position += size;
  }
}
