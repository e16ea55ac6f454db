import { demangle } from '../../base/addon/demangle';
import { BATCH_ROWS, type Batch, type Table } from '../batch';
import { type KernelNames, SYMBOL_SUFFIX } from '../code';
import { including, indexesOf } from '../names';
import type { Domain } from '../operation';
import type { Process, UnfinishedCall } from '../trace';

export interface KernelNaming {
  /** `-M` */
  readonly mangled: boolean;
  /** `-T`, which beats `-M`. */
  readonly truncate: boolean;
  /** `--kernel-rename`: a kernel that was launched in a pushed range is shown as that range. */
  readonly rename: boolean;
}

/**
 * The same process, with its dispatches and unfinished kernels under the names to show. The real names stay
 * in `kernels` and `namesOf`.
 */
export function nameKernels(process: Process, naming: KernelNaming): Process {
  const symbols = [...process.kernels.values()].map(({ symbol }) => symbol);
  const symbolIndexes = indexesOf(process.names, new Set(symbols));

  // A program can load 100,000 kernels and launch ten. The rest wait until a writer asks for one.
  const launched = new Set([
    ...symbolIndexes.keys(),
    ...process.unfinished.filter(isKernel).map(({ name }) => name),
  ]);
  const namesOfLaunched = namer(launched, naming);
  const namesOfAny = namer(symbols, naming);
  const namesOf = (symbol: string): KernelNames =>
    (launched.has(symbol) ? namesOfLaunched : namesOfAny)(symbol);

  const formatted = (symbol: string): string => namesOf(symbol).formatted;
  const [names, indexes] = including(process.names, new Set(Array.from(symbolIndexes.keys(), formatted)));
  const shown = new Uint32Array(process.names.length).map((_, index) => index);
  for (const [symbol, index] of symbolIndexes) shown[index] = indexes.get(formatted(symbol)) as number;

  const shownName = ({ name, rangeName }: UnfinishedCall): string =>
    (naming.rename ? rangeName : undefined) ?? namesOf(name).formatted;

  function* dispatches(domains?: readonly Domain[]): Generator<Batch<'dispatches'>> {
    let name = new Float64Array(BATCH_ROWS);
    for (const batch of process.read('dispatches', domains)) {
      if (name.length < batch.length) name = new Float64Array(batch.length);
      for (let row = 0; row < batch.length; row++) {
        name[row] = naming.rename && batch.range[row] ? batch.rangeName[row] : shown[batch.name[row]];
      }
      yield { ...batch, name };
    }
  }

  return {
    ...process,
    names,
    namesOf,
    talliesOf(domain) {
      const tallies = process.talliesOf?.(domain);
      if (domain !== 'KERNEL_DISPATCH') return tallies;
      return naming.rename ? undefined : tallies?.renamed((name) => shown[name]);
    },
    unfinished: process.unfinished.map((call) =>
      isKernel(call) ? { ...call, name: shownName(call) } : call,
    ),
    read: <T extends Table>(table: T, domains?: readonly Domain[]) =>
      (table === 'dispatches' ? dispatches(domains) : process.read(table, domains)) as Iterable<Batch<T>>,
  };
}

function isKernel({ operation }: UnfinishedCall): boolean {
  return operation.domain === 'KERNEL_DISPATCH';
}

/** Demangles all of `symbols` together, when the first name is asked for. */
export function namer(
  symbols: Iterable<string>,
  { mangled, truncate }: KernelNaming,
): (symbol: string) => KernelNames {
  let cppNames: ReadonlyMap<string, string> | undefined;
  return (symbol) => {
    cppNames ??= demangle(Array.from(symbols, withoutSuffix));
    const stem = withoutSuffix(symbol);
    const cppName = cppNames.get(stem);
    const plain = cppName ?? stem;
    const demangled = cppName ? cppName + (stem === symbol ? '' : ` [clone ${SYMBOL_SUFFIX}]`) : symbol;
    const formatted = truncate ? truncated(plain) : mangled ? symbol : plain;
    return {
      formatted,
      demangled,
      get truncated() {
        return truncated(demangled);
      },
    };
  };
}

function withoutSuffix(symbol: string): string {
  return symbol.endsWith(SYMBOL_SUFFIX) ? symbol.slice(0, -SYMBOL_SUFFIX.length) : symbol;
}

/** Operators whose `<` and `>` must not be taken for template brackets. */
const ANGLED_OPERATOR = /\boperator(<=>|<<=?|>>=?|[<>]=?|->\*?)(?=[(<[ ])/g;

/** A function's own identifier: `void ns::scale<float>(float*)` gives `scale`. */
function truncated(name: string): string {
  const masked = name.replace(ANGLED_OPERATOR, (operator) => '_'.repeat(operator.length));
  let end = name.length;
  while (end > 0 && ' )]>'.includes(masked[end - 1]))
    end = name[end - 1] === ' ' ? end - 1 : opening(masked, end - 1);
  if (end <= 0) return name;
  return (
    name.slice(Math.max(name.lastIndexOf(' ', end - 1), name.lastIndexOf(':', end - 1)) + 1, end) || name
  );
}

/** Where the bracket that closes at `close` opens, or -1. Nothing inside nested parentheses counts. */
function opening(name: string, close: number): number {
  const closer = name[close];
  const opener = '([<'[')]>'.indexOf(closer)];
  for (let at = close, depth = 0; at >= 0; at--) {
    if (name[at] === closer) depth++;
    else if (name[at] === ')') at = opening(name, at);
    else if (name[at] === opener && !isLessThan(name, at) && --depth === 0) return at;
  }
  return -1;
}

/** A template argument can be an expression: `(1)<(2)` or `(1)<<(2)`. */
function isLessThan(name: string, at: number): boolean {
  return name[at] === '<' && (name[at - 1] === ')' || name[at - 1] === '<');
}
