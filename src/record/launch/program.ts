// Explains, after the fact, why a program did not start or could not be traced.
import { closeSync, constants, existsSync, openSync, readSync, statSync } from 'node:fs';
import { constants as os } from 'node:os';
import { join } from 'node:path';
import { causeOf } from '../../base/errors';

const SET_ID_BITS = { setuid: 0o4000, setgid: 0o2000 };
const ELF = { magic: '\x7fELF', class64: 2, interpreterSegment: 3 };

/** The file that `execvp` would pick. */
export function locate(program: string): string | undefined {
  const folders = (process.env.PATH ?? '/bin:/usr/bin').split(':');
  const candidates = program.includes('/') ? [program] : folders.map((folder) => join(folder, program));
  return program === '' ? undefined : candidates.find(existsSync);
}

/** Reads enough for a script's first line, or an ELF file's program headers. Empty if the file cannot be read. */
function readHead(path: string, offset = 0): Buffer {
  try {
    const head = Buffer.alloc(4096);
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const length = readSync(fd, head, 0, head.length, offset);
    closeSync(fd);
    return head.subarray(0, length);
  } catch {
    return Buffer.alloc(0);
  }
}

export function whyNotRunnable(program: string, errno: number): string {
  const path = locate(program);
  if (!path) {
    if (program.includes('/')) return `${program} does not exist. Check the path.`;
    if (existsSync(program))
      return `${program} is not on PATH. To run the file in this folder, write ./${program}.`;
    return `there is no program '${program}' on PATH. Check the name, or give its path.`;
  }
  if (statSync(path).isDirectory()) return `${path} is a folder. Name the program to run.`;
  if (errno === os.errno.EACCES)
    return `${path} is not executable. Run chmod +x on it, or name its interpreter first.`;
  if (errno !== os.errno.ENOENT) return `cannot run ${path}: ${causeOf(errno)}.`;
  const interpreter = /^#![ \t]*([^ \t\n]+)/.exec(readHead(path).toString())?.[1];
  if (interpreter?.endsWith('\r')) return `${path} has Windows line endings. Convert it with dos2unix.`;
  return `${path} needs ${interpreter ?? 'a dynamic loader'}, which is missing. Install it, or rebuild the program here.`;
}

/** Why the loader would not put the tracer into `program`, if that is so. */
export function whyNotTraceable(program: string): string | undefined {
  const path = locate(program);
  if (!path) return undefined;
  const head = readHead(path);
  if (head.length < 64 || head.toString('latin1', 0, 4) !== ELF.magic) return undefined;
  const { mode } = statSync(path);
  const [setId] = Object.entries(SET_ID_BITS).find(([, bit]) => mode & bit) ?? [];
  if (setId) return `${path} is ${setId}, so the loader ignores the tracer. Trace a copy without that bit.`;
  if (head[4] !== ELF.class64) return `${path} is a 32-bit program. Build it for x86-64.`;
  if (hasInterpreter(head) || /\/ld-linux[^/]*$/.test(path)) return undefined;
  return `${path} is statically linked, so the tracer cannot load into it. Relink it without -static.`;
}

/** The dynamic loader that an ELF program names. */
export function loaderOf(path: string): string | undefined {
  const elf = readHead(path);
  if (elf.length < 64 || elf.toString('latin1', 0, 4) !== ELF.magic) return undefined;
  const at = segmentsOf(elf).find(
    (at) => at + 40 <= elf.length && elf.readUInt32LE(at) === ELF.interpreterSegment,
  );
  if (at === undefined) return undefined;
  const [offset, size] = [elf.readUInt32LE(at + 8), elf.readUInt32LE(at + 32)];
  return readHead(path, offset).toString('utf8', 0, size - 1) || undefined;
}

function hasInterpreter(elf: Buffer): boolean {
  // A segment's header that lies beyond the bytes read may be the interpreter's.
  return segmentsOf(elf).some((at) => at + 4 > elf.length || elf.readUInt32LE(at) === ELF.interpreterSegment);
}

function segmentsOf(elf: Buffer): number[] {
  const [first, size, count] = [elf.readUInt32LE(32), elf.readUInt16LE(54), elf.readUInt16LE(56)];
  return Array.from({ length: count }, (_, index) => first + index * size);
}
