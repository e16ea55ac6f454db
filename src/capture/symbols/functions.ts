// Finds functions in a symbol table. The table streams past the addresses, so its size costs no memory.
import { firstFrom } from '../../base/first-from';
import { cellsIn, wideAt } from '../journal/layout';
import { type ElfFile, type Section, stringAt } from './elf';

const SHT_SYMTAB = 2;
const SHT_DYNSYM = 11;
const STT_FUNC = 2;
const STB_GLOBAL = 1;
/** An `Elf64_Sym`, in cells of 32 bits. `Info` has the type, the binding and the section. */
enum SymbolCell {
  Name = 0,
  Info = 1,
  Value = 2,
  Bytes = 4,
  Size = 6,
}
const CHUNK_BYTES = 4 * SymbolCell.Size * 8192;
/** Most names fit the first. */
const NAME_BYTES = [512, 1 << 20];

/** A symbol's version, and what compilers add to a function's parts and clones: `.cold`, `.isra.0`, `.llvm.123`. */
const SUFFIX =
  /(?<=.)(\.(cold|isra|constprop|part|lto_priv|localalias|llvm|specialized|__uniq|__part|_omp_fn|omp_outlined\w*|\d+)\b|@).*/s;

export const withoutSuffix = (symbol: string): string => symbol.replace(SUFFIX, '');

/** The symbol that covers each of the ascending `addresses`, or an empty text. The first of `files` with a full table tells. */
export function functionsAt(files: readonly ElfFile[], addresses: readonly number[]): string[] {
  for (const wanted of [SHT_SYMTAB, SHT_DYNSYM]) {
    for (const file of files) {
      const table = file.sections.find(({ type }) => type === wanted);
      const names = table && file.sections[table.link];
      if (names) return Array.from(search(file, table, addresses), (name) => nameAt(file, names, name));
    }
  }
  return addresses.map(() => '');
}

/** For each address, where its symbol's name starts. The smallest symbol wins, and among aliases a global one. */
function search(file: ElfFile, { offset, bytes }: Section, addresses: readonly number[]): Uint32Array {
  const names = new Uint32Array(addresses.length);
  const ranks = new Float64Array(addresses.length).fill(Number.POSITIVE_INFINITY);
  for (let done = 0; done < bytes; done += CHUNK_BYTES) {
    const cells = cellsIn(file.read(offset + done, Math.min(CHUNK_BYTES, bytes - done)));
    if (cells.length === 0) break;
    for (let at = 0; at + SymbolCell.Size <= cells.length; at += SymbolCell.Size) {
      const info = cells[at + SymbolCell.Info];
      if ((info & 15) !== STT_FUNC || info >>> 16 === 0) continue;
      const start = wideAt(cells, at + SymbolCell.Value);
      const size = wideAt(cells, at + SymbolCell.Bytes);
      const rank = ((info >>> 4) & 15) === STB_GLOBAL ? size : size + 0.5;
      for (let index = firstFrom(addresses, start); addresses[index] < start + size; index++) {
        if (rank >= ranks[index]) continue;
        ranks[index] = rank;
        names[index] = cells[at + SymbolCell.Name];
      }
    }
  }
  return names;
}

function nameAt(file: ElfFile, { offset, bytes }: Section, start: number): string {
  for (const most of start > 0 ? NAME_BYTES : []) {
    const name = stringAt(file.read(offset + start, Math.min(most, bytes - start)), 0);
    if (name) return name;
  }
  return '';
}
