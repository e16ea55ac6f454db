// The symbols that this thread knows. An address is looked up once, whichever process or journal has it, and the
// run hands the result to its packer and to its other threads.
import type { Frame } from '../../model/stacks/stacks';
import { findFrames, type Lack, type LoadedBinary } from './binary';
import { findSymbolizers } from './symbolizers';

/** Symbolizers get this long for all binaries together. */
export const TIME_LIMIT_S = 120;

export interface Wanted {
  readonly binaries: readonly { readonly binary: LoadedBinary; readonly addresses: readonly number[] }[];
  /** ROCm's libraries, beside which a symbolizer may lie. */
  readonly runtimes: readonly string[];
}

interface BinarySymbols {
  readonly byAddress: Map<number, readonly Frame[]>;
  lack?: Lack;
}

/** Plain data, so that a message can carry it. */
export type KnownSymbols = ReadonlyMap<string, BinarySymbols>;

const known = new Map<string, BinarySymbols>();

export const knownSymbols = (): KnownSymbols => known;

export function learnSymbols(symbols: KnownSymbols): void {
  for (const [key, ofBinary] of symbols) known.set(key, ofBinary);
}

/** What is known so far. */
export function symbolsOf({ path, buildId, bytes, modifiedNs }: LoadedBinary): BinarySymbols {
  const key = `${buildId || `${bytes},${modifiedNs}`} ${path}`;
  const symbols = known.get(key) ?? { byAddress: new Map() };
  known.set(key, symbols);
  return symbols;
}

/** Looks up what is not known yet, with one run of a symbolizer for each binary. */
export function findSymbols({ binaries, runtimes }: Wanted, limitMs: number = 1000 * TIME_LIMIT_S): void {
  const missing = new Map<BinarySymbols, { binary: LoadedBinary; addresses: Set<number> }>();
  for (const { binary, addresses } of binaries) {
    const symbols = symbolsOf(binary);
    const entry = missing.get(symbols) ?? { binary, addresses: new Set() };
    for (const address of addresses) if (!symbols.byAddress.has(address)) entry.addresses.add(address);
    if (entry.addresses.size > 0) missing.set(symbols, entry);
  }
  if (missing.size === 0) return;
  const tools = { paths: findSymbolizers(runtimes, process.env), deadlineMs: performance.now() + limitMs };
  // The smallest first, so that a huge library does not use up the time of the user's own code.
  for (const [symbols, { binary, addresses }] of [...missing].sort(
    ([, a], [, b]) => Number(a.binary.bytes) - Number(b.binary.bytes),
  )) {
    const ascending = [...addresses].sort((a, b) => a - b);
    const { frames, lack } = findFrames(binary, ascending, tools);
    for (const [index, address] of ascending.entries()) symbols.byAddress.set(address, frames[index]);
    symbols.lack ??= lack;
  }
}
