import { writeFully } from '../io/write-fully';
import { printable } from '../model/text';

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

/** Lines of ours on stderr. They may quote the program's own text. */
export function say(...lines: string[]): void {
  toStderr(lines.map((line) => `rocprof-ts: ${printable(line)}\n`).join(''));
}
