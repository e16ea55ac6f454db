// libstdc++ demangles most names. It refuses those above 1,024 characters, to spare its stack, and before
// GCC 13 it refuses or misreads `_Float16` and `__bf16`. c++filt or llvm-cxxfilt takes those, many to a call.
import { addon } from './addon';

/** Only such symbols are demangled. Any other would be read as a type: `f` as `float`. */
const MANGLED = /^_Z[\w.$]+$/;
const SIZED_FLOAT = /DF\d+[_bx]/;

/** The demanglers to try. LLVM's knows newer forms, and words a few differently. */
const programs = (): string[][] => [
  ['c++filt', '--no-recurse-limit', '--no-verbose'],
  [`${process.env.ROCM_PATH || '/opt/rocm'}/llvm/bin/llvm-cxxfilt`],
  ['llvm-cxxfilt'],
];

/** Names go as arguments, since c++filt cuts longer words of its input at 32 KB. Linux takes 2 MiB. */
const BYTES_PER_CALL = 512 << 10;

/** The C++ name of each symbol that has one. */
export function demangle(symbols: Iterable<string>): Map<string, string> {
  const names = new Map<string, string>();
  const keep = (symbol: string, name: string): unknown => name !== symbol && names.set(symbol, name);
  const mangled = [...new Set(symbols)].filter((symbol) => MANGLED.test(symbol));
  for (const symbol of mangled) if (!SIZED_FLOAT.test(symbol)) keep(symbol, addon.demangle(symbol));
  for (const [program, ...flags] of programs()) {
    for (const group of groupsOf(mangled.filter((symbol) => !names.has(symbol)))) {
      // Loaded only now, since that takes 4 ms and few traces need it.
      const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
      const { stdout } = spawnSync(program, [...flags, ...group], {
        encoding: 'utf8',
        stdio: ['ignore', 'pipe', 'ignore'],
        maxBuffer: 256 << 20,
        timeout: 20_000,
      });
      // Each whole line counts, even if the demangler then failed. A demangler that is not installed prints none.
      for (const [i, name] of (stdout ?? '').split('\n').slice(0, -1).entries()) keep(group[i], name);
    }
  }
  return names;
}

function* groupsOf(symbols: readonly string[]): Generator<string[]> {
  for (let from = 0, to = 0; from < symbols.length; from = to) {
    for (let bytes = 0; to < symbols.length && bytes < BYTES_PER_CALL; to++) bytes += symbols[to].length + 9;
    yield symbols.slice(from, to);
  }
}
