import { closeSync, copyFileSync, existsSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeFolders } from './folders';
import { blaming } from './output-error';

/** Keeps a file's content alive in case it is deleted, as by a script that cleans its output folder. */
export class HeldFile {
  private readonly fd: number;

  constructor(readonly path: string) {
    this.fd = blaming(path, () => openSync(path, 'r'));
  }

  /** A path that reads the content until `restore`, whatever becomes of the file's name. */
  get alias(): string {
    return `/proc/self/fd/${this.fd}`;
  }

  /** Puts the file back if it is gone, and lets go of it. */
  restore(): void {
    try {
      if (existsSync(this.path)) return;
      blaming(this.path, () => {
        makeFolders(dirname(this.path));
        copyFileSync(this.alias, this.path);
      });
    } finally {
      closeSync(this.fd);
    }
  }
}
