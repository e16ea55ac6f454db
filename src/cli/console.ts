import { closeSync, openSync } from 'node:fs';
import { writeFully } from '../base/files/write-fully';
import { printable } from '../base/text/text';

// Not process.stdout and process.stderr, which change the mode of pipes that the program shares.
function write(fd: number, text: string): void {
  try {
    writeFully(fd, Buffer.from(text));
  } catch {
    // A closed pipe or terminal is no reason to lose a trace.
  }
}

export function print(text: string): void {
  write(1, text);
}

export function toStderr(text: string): void {
  write(2, text);
}

/** Lines of ours. They may quote the program's own text. */
export function lines(...texts: string[]): string {
  return texts.map((text) => `rocprof-ts: ${printable(text)}\n`).join('');
}

export function say(...texts: string[]): void {
  toStderr(lines(...texts));
}

/** So that a reader sees the end of the program's output when the program closes it. */
export function releaseStdout(): void {
  closeSync(1);
  openSync('/dev/null', 'w');
}
