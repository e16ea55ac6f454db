// Says why frames lack names or lines.
import type { Lack, LoadedBinary } from './binary';
import { symbolsOf, TIME_LIMIT_S } from './known';
import { SYMBOLIZER_CURE } from './symbolizers';

const MOST_NAMED = 3;

const NOTES: Record<Lack, (binaries: string) => string> = {
  gone: (binaries) =>
    `call stacks have only addresses in ${binaries}: deleted or unreadable since the program ran. Keep binaries in place until rocprof-ts has ended.`,
  changed: (binaries) =>
    `call stacks have only addresses in ${binaries}: changed since the program ran. Rebuild only after rocprof-ts has ended.`,
  'no-lines': (binaries) => `call stacks have no lines in ${binaries}: no line information. Compile with -g.`,
  'no-tool': (binaries) =>
    `call stacks have no lines in ${binaries}: neither llvm-symbolizer nor addr2line was found. ${SYMBOLIZER_CURE}`,
  failed: (binaries) =>
    `call stacks lack lines in ${binaries}: the symbolizer failed. \`rocprof-ts doctor\` says which one is used.`,
  late: (binaries) =>
    `call stacks lack lines in ${binaries}: the symbolizer was stopped after ${TIME_LIMIT_S} s. Use llvm-symbolizer, or compile with -g1.`,
};

/** A sentence for each cause. */
export function symbolNotes(binaries: readonly LoadedBinary[]): string[] {
  return Object.entries(NOTES).flatMap(([lack, note]) => {
    const paths = [
      ...new Set(binaries.filter((each) => symbolsOf(each).lack === lack).map(({ path }) => path)),
    ];
    const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : '';
    return paths.length > 0 ? [note(paths.slice(0, MOST_NAMED).join(', ') + more)] : [];
  });
}
