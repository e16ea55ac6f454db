import { existsSync, statSync, writeFileSync } from 'node:fs';
import { draftFile } from './draft';
import { blaming } from './output-error';
import { writeFully } from './write-fully';

/** Whether `path` is a device or a pipe, which renaming a file over it would destroy. */
export function isStream(path: string): boolean {
  return path.startsWith('/dev/std') || (existsSync(path) && !statSync(path).isFile());
}

/** Writes a file that appears only when whole. */
export function writeWholeFile(path: string, text: string): void {
  blaming(path, () => {
    if (isStream(path)) return writeFileSync(path, text, { flag: 'a' });
    const draft = draftFile(path);
    try {
      writeFully(draft.fd, Buffer.from(text));
      draft.publish();
    } finally {
      draft.release();
    }
  });
}
