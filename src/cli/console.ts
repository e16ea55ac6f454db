import { closeSync, openSync } from 'node:fs';
import { writeFully } from '../base/files/write-fully';
import { printable } from '../base/text/text';

// We write to the descriptors: process.stdout and process.stderr would change the mode of the program's pipes.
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

/** Prefixes our messages, and escapes any control characters that they quote from the program. */
export function lines(...texts: string[]): string {
  return texts.map((text) => `rocprof-ts: ${printable(text)}\n`).join('');
}

export function say(...texts: string[]): void {
  toStderr(lines(...texts));
}

/** Closes our copy of stdout, so that a reader sees its end when the program closes its own. */
export function releaseStdout(): void {
  closeSync(1);
  openSync('/dev/null', 'w');
}
