// Turns addresses of one binary into frames, if its file is still the one that ran.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { demangle } from '../../base/addon/demangle';
import type { Binary, Frame } from '../../model/stacks/stacks';
import { openDebugFile } from './debug-file';
import { ElfFile } from './elf';
import { functionsAt, withoutSuffix } from './functions';
import { type Lines, linesAt, type SourceLine } from './lines';

/** A binary as the tracer saw it. Both numbers are in decimal. */
export interface LoadedBinary extends Binary {
  readonly bytes: string;
  readonly modifiedNs: string;
}

/** Why a binary's frames lack something. `no-lines` is said only of a program. */
export type Lack = 'gone' | 'changed' | 'no-lines' | 'no-tool' | 'failed' | 'late';

export interface Found {
  /** For each address, its function and then those that were inlined there. */
  readonly frames: readonly (readonly Frame[])[];
  readonly lack?: Lack;
}

export interface Symbolizers {
  /** The second is tried if the first fails. */
  readonly paths: readonly string[];
  /** By `performance.now()`. */
  readonly deadlineMs: number;
}

interface Symbols {
  readonly functions?: readonly string[];
  readonly lines?: Lines['byAddress'];
  readonly lack?: Lack;
}

const NO_LINE: SourceLine = { symbol: '', file: '', line: 0 };
/** The binaries that we never advise rebuilding: Python, and libraries that also run as programs. */
const NOT_THE_USERS = /^python[\d.]*[a-z]?$|\.so\b/;

/** `addresses` ascend. */
export function findFrames(loaded: LoadedBinary, addresses: readonly number[], tools: Symbolizers): Found {
  const { functions, lines, lack } = findSymbols(loaded, addresses, tools);
  const places = addresses.map((address, index) => {
    const [outer = NO_LINE, ...inlined] = lines?.get(address) ?? [];
    // Without a line, addr2line names the nearest symbol, whether or not that reaches so far.
    const symbol = functions?.[index] || (outer.line ? outer.symbol : '');
    return [{ ...outer, symbol }, ...inlined].map((each) => ({
      ...each,
      symbol: withoutSuffix(each.symbol),
    }));
  });
  const names = demangle(places.flat().map(({ symbol }) => symbol));
  const binary = { path: loaded.path, buildId: loaded.buildId };
  const frames = places.map((place, index) =>
    place.map(({ symbol, file, line }, depth): Frame => {
      const name = names.get(symbol) ?? symbol;
      const address = addresses[index];
      return { kind: 'native', function: name, file, line, binary, address, isInlined: depth > 0 };
    }),
  );
  return { frames, lack };
}

function findSymbols(loaded: LoadedBinary, addresses: readonly number[], tools: Symbolizers): Symbols {
  const file = ElfFile.open(loaded.path);
  if (!file) return { lack: 'gone' };
  const debugFile = file.hasLines ? undefined : openDebugFile(file);
  try {
    if (!isAsLoaded(file, loaded)) return { lack: 'changed' };
    const proven = loaded.buildId && debugFile ? debugFile : file;
    const functions = functionsAt([file, proven], addresses);
    const { lines, lack } =
      file.hasLines || debugFile ? findLines(proven.path, addresses, tools) : ({} as Symbols);
    // The tools open it by its name, and a build may be running.
    if (!isUntouched(proven)) return { lack: 'changed' };
    const isProgram = file.hasLoader && !NOT_THE_USERS.test(basename(file.path));
    const hasLines = [...(lines?.values() ?? [])].some((place) => place.some(({ line }) => line > 0));
    return { functions, lines, lack: lack ?? (isProgram && !hasLines ? 'no-lines' : undefined) };
  } finally {
    file.close();
    debugFile?.close();
  }
}

function findLines(path: string, addresses: readonly number[], { paths, deadlineMs }: Symbolizers): Symbols {
  let found: Symbols = { lack: 'no-tool' };
  for (const tool of paths) {
    const { byAddress: lines, outcome } = linesAt(tool, path, addresses, deadlineMs - performance.now());
    found = { lines, lack: outcome === 'done' ? undefined : outcome };
    if (outcome !== 'failed') break;
  }
  return found;
}

function isAsLoaded({ buildId, status }: ElfFile, loaded: LoadedBinary): boolean {
  if (buildId || loaded.buildId) return buildId === loaded.buildId;
  return `${status.size}` === loaded.bytes && `${status.mtimeNs}` === loaded.modifiedNs;
}

function isUntouched({ path, status }: ElfFile): boolean {
  const now = statSync(path, { bigint: true, throwIfNoEntry: false });
  return now?.ino === status.ino && now.size === status.size && now.mtimeNs === status.mtimeNs;
}
