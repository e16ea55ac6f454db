// Asks llvm-symbolizer or addr2line for files, lines and inlined functions. Both print in addr2line's style.
import { basename, normalize } from 'node:path';
import { decodeText } from '../../base/text/text';

export interface SourceLine {
  /** Mangled, if the debug information has it so. */
  readonly symbol: string;
  readonly file: string;
  readonly line: number;
}

export interface Lines {
  /** Outermost function first. */
  readonly byAddress: ReadonlyMap<number, readonly SourceLine[]>;
  readonly outcome: 'done' | 'failed' | 'late';
}

const ADDR2LINE_FLAGS = ['--addresses', '--functions', '--inlines'];
const LLVM_FLAGS = ['--addresses', '--functions', '--inlines', '--no-demangle', '--output-style=GNU'];

/** An address, or a function and its place. A file's name may have line breaks. */
const ENTRY = /(0x[\da-f]+)\n|([^\n]*)\n(.*?):(\d+|\?)(?: \(discriminator \d+\))?\n/gsy;

export function linesAt(tool: string, path: string, addresses: readonly number[], limitMs: number): Lines {
  // Only traces with stacks get here, and loading it takes 4 ms.
  const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
  // With a server's address, both would download debug files.
  const { DEBUGINFOD_URLS: _urls, LLVM_SYMBOLIZER_OPTS: _flags, ...env } = process.env;
  const flags = basename(tool) === 'addr2line' ? ADDR2LINE_FLAGS : LLVM_FLAGS;
  const { stdout, status, error } = spawnSync(tool, [...flags, `--exe=${path}`], {
    input: addresses.map((address) => `0x${address.toString(16)}\n`).join(''),
    stdio: ['pipe', 'pipe', 'ignore'],
    env,
    maxBuffer: 500 << 20,
    timeout: Math.max(1, Math.ceil(limitMs)),
    killSignal: 'SIGKILL',
  });
  const byAddress = parse(stdout ? decodeText(stdout) : '');
  if (status === 0 && !error) return { byAddress, outcome: 'done' };
  // The last address may lack its outer functions.
  byAddress.delete([...byAddress.keys()].at(-1) ?? -1);
  const isLate = (error as NodeJS.ErrnoException | undefined)?.code === 'ETIMEDOUT';
  return { byAddress, outcome: isLate ? 'late' : 'failed' };
}

function parse(output: string): Map<number, SourceLine[]> {
  const byAddress = new Map<number, SourceLine[]>();
  let lines: SourceLine[] = [];
  for (const [, address, symbol, file, number] of output.matchAll(ENTRY)) {
    if (address) {
      lines = [];
      byAddress.set(Number(address), lines);
      continue;
    }
    // A file without a line is only a guess from the symbol table, or code that the compiler made of several lines.
    const line = file === '??' ? 0 : Number(number) || 0;
    lines.unshift({ symbol: symbol === '??' ? '' : symbol, file: line ? normalize(file) : '', line });
  }
  return byAddress;
}
