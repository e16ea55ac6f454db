// Short names for kernels, which keep the part that tells what they do.
import { groupBy } from '../../base/group-by';
import { partsOf, unqualified } from './name-parts';

/** A name of this length needs no shortening. */
const SHORT = 48;
/** How many differences a name may show to stand apart from similar ones, before it is numbered. */
const MOST_MARKS = 2;

/** Tensile's names begin with the operands' layouts and types, and have the macro tile among some 100 settings. */
const TENSILE = /^(?:Custom_)?(Cijk_A[a-z]+_B[a-z]+_[A-Z\d]+)_.*?(MT\d+x\d+x\d+)/;
/** After two ids of the source file come the function and the line. */
const OPENMP = /^__omp_offloading_[\da-f]+_[\da-f]+_(.+)_l(\d+)/;
/** Triton's kernels may end in all their constants. */
const CONSTANTS = /(?<=[a-z\d])_(BLOCK|GROUP|NUM)_[A-Z].*/;
const TYPES: Readonly<Record<string, RegExp>> = {
  bf16: /bfloat16|__bf16/i,
  fp16: /half|_Float16/i,
  fp8: /float8|fp8/i,
};
const FIRST_TYPE = /\b(\w*(?:[Ff]loat(?:16|8)|bf16|_fp8)\w*|_*[Hh]alf(?:_t)?|float|double|long|bool)\b/;

/** A short name, which other kernels may share. `shortNames` gives distinct ones. */
export function shortName(kernel: string): string {
  if (kernel.length <= SHORT) return kernel;
  const tensile = TENSILE.exec(kernel);
  if (tensile) return `${tensile[1]} ${tensile[2]}`;
  const openMp = OPENMP.exec(kernel);
  if (openMp) return `${unqualified(partsOf(openMp[1]).function)}, line ${openMp[2]} (OpenMP)`;
  const { function: qualified, templateArguments, functor } = partsOf(kernel);
  const name = unqualified(qualified).replace(CONSTANTS, '') || kernel;
  const type = typeIn(templateArguments);
  if (functor) {
    // One Kokkos functor can have many bodies, each under a tag.
    const detail = /\bTag[A-Z]\w*/.exec(templateArguments)?.[0] ?? type;
    const algorithm = unqualified(functor).replace(/^wrapped_(\w+)_config$/, '$1');
    return `${algorithm}${detail ? `<${detail}>` : ''} in ${runnerOf(qualified, templateArguments)}`;
  }
  if (!templateArguments) return name;
  const whole = `${name}<${templateArguments.replace(/\w+::/g, '')}>`;
  if (whole.length <= SHORT && !kernel.startsWith('_Z')) return whole;
  return type ? `${name}<${type}>` : name;
}

function typeIn(templateArguments: string): string | undefined {
  const [type] = FIRST_TYPE.exec(templateArguments) ?? [];
  return type && (Object.keys(TYPES).find((short) => TYPES[short].test(type)) ?? type);
}

/** A library's name says more than that of its generic kernel. */
function runnerOf(kernel: string, templateArguments: string): string {
  const [library] = kernel.split('::');
  if (library === 'Kokkos') return /Parallel(For|Reduce|Scan)/.exec(templateArguments)?.[0] ?? library;
  return library === 'at' || library === kernel ? unqualified(kernel).replace(/_kernel/, '') : library;
}

/** Distinct kernels get distinct names: those that would coincide add where they first differ, or else a number. */
export function shortNames(kernels: readonly string[]): string[] {
  const shorts = kernels.map(shortName);
  for (const [short, alike] of groupBy(kernels.keys(), (index) => shorts[index])) {
    if (alike.length === 1) continue;
    const marks = marksOf(alike.map((index) => wordsIn(kernels[index])));
    for (const [at, index] of alike.entries())
      if (marks[at] && kernels[index] !== short) shorts[index] = `${short} [${marks[at]}]`;
  }
  for (const alike of groupBy(kernels.keys(), (index) => shorts[index]).values())
    for (const [at, index] of alike.entries()) if (at > 0) shorts[index] += ` #${at + 1}`;
  return shorts;
}

/** A mangled name is nearly one word, so it is cut at its numbers. */
const wordsIn = (kernel: string): string[] =>
  kernel.match(kernel.startsWith('_Z') ? /\d+|[A-Za-z]+/g : /#?[^\W_]+/g) ?? [];

/** For each list of words, those at which it parts from the others. */
function marksOf(names: readonly (readonly string[])[], most = MOST_MARKS): string[] {
  const marks = names.map(() => '');
  if (names.length === 1 || most === 0) return marks;
  const longest = names.reduce((a, b) => (b.length > a.length ? b : a));
  const at = longest.findIndex((word, i) => names.some((words) => words[i] !== word));
  if (at < 0) return marks;
  for (const [word, alike] of groupBy(names.keys(), (index) => names[index][at] ?? '')) {
    const further = marksOf(
      alike.map((index) => names[index]),
      most - 1,
    );
    for (const [i, index] of alike.entries()) marks[index] = `${word} ${further[i]}`.trim();
  }
  return marks;
}
