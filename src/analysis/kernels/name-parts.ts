// Takes a kernel's name apart. It may be C++, mangled, or a plain word.

export interface NameParts {
  /** With its namespaces. */
  readonly function: string;
  /** Without the outer angles. Of a mangled name, only the identifiers among them. */
  readonly templateArguments: string;
  /** With its namespaces: what a generic kernel, such as Kokkos's or ATen's, was made to run. */
  readonly functor?: string;
}

const QUALIFIED = /(?<!\w)[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*/g;

/** Kernels that run whatever they are given. */
const GENERIC =
  /elementwise_kernel|^at::native::\w*(reduce_kernel|multi_tensor_apply_kernel|scan_\w+_dim\w*)$|^(Kokkos|RAJA|thrust|amrex|alpaka|hipsycl)::|^cutlass::(Kernel\d?|device_kernel)$|^ck_tile::kentry|::trampoline_kernel$|^(k_bin_bcast|unary_(gated_)?op_kernel)$/;
/** What lies between a generic kernel and its functor. */
const PLUMBING =
  /^(gpu_\w*kernel\w*|(AUnary|BUnary|Binary)Functor|ReduceOp|func_wrapper_t|\w*TensorList\w*Metadata|Tensor(Iterator\w*)?|Scalar|\w*OffsetCalculator|OpaqueType|(Load|Store)With\w*Cast|enable_\w+|array|Array|tuple|integral_constant|default_config|target_arch|gfx\w+|ihipStream_t|operator|lambda|auto|const|true|false)$/;
const TYPE =
  /^(void|bool|char|short|int|long|signed|unsigned|float|double|complex|_*(hip_|nv_)?(half|b?float\d+(_t|_e\d\w*)?|bf16))$/i;
const PORTABILITY_LAYER = /^(Kokkos|RAJA|camp|thrust|amrex|alpaka|hipsycl|rocprim|hipcub|cub|cuda|std)::/;
/** The names within a library such as rocPRIM that say what a kernel does. */
const ALGORITHM =
  /(Functor|_functor|_config|Agent|_f|::(ViewFill|ViewCopy|plus|minus|multiplies|divides|negate|maximum|minimum))$/;

export const unqualified = (name: string): string => name.slice(name.lastIndexOf(':') + 1);

export function partsOf(name: string): NameParts {
  const parts = name.startsWith('_Z') ? mangledParts(name) : cppParts(name);
  return GENERIC.test(parts.function) ? { ...parts, functor: functorIn(parts.templateArguments) } : parts;
}

function cppParts(name: string): NameParts {
  const text = name
    .replace(/\(anonymous namespace\)::|<unnamed>::|^std::enable_if<.*?>::type /g, '')
    .replace(/( \[clone [^\]]*\]|\.kd)$/, '');
  const open = text.search(/[<(]/);
  if (open <= 0) return { function: text, templateArguments: '' };
  return {
    // A return type may come first.
    function: text.slice(text.lastIndexOf(' ', open - 2) + 1, open).trim(),
    templateArguments: text[open] === '<' ? text.slice(open + 1, closing(text, open)).trim() : '',
  };
}

function closing(text: string, open: number): number {
  for (let at = open, depth = 0; at < text.length; at++) {
    if (text[at] === '<') depth++;
    else if (text[at] === '>' && --depth === 0) return at;
  }
  return text.length;
}

/** Each identifier follows its length. Those of the function come first, with nothing between them. */
function mangledParts(symbol: string): NameParts {
  const [own, others]: string[][] = [[], []];
  // The digits of a literal, a substitution or a sized float are no length.
  const lengths = /L[a-z]n?\d+E|[ST][\dA-Z]*_|DF\d+[_b]|(\d+)/g;
  let ownEnd = symbol.search(/\d/);
  for (let match = lengths.exec(symbol); match; match = lengths.exec(symbol)) {
    if (!match[1]) continue;
    const identifier = symbol.slice(lengths.lastIndex, lengths.lastIndex + Number(match[1]));
    const isOwn = match.index === ownEnd;
    lengths.lastIndex += identifier.length;
    if (isOwn && symbol[2] === 'N') ownEnd = lengths.lastIndex;
    if (!identifier.startsWith('_GLOBAL__N')) (isOwn ? own : others).push(identifier);
  }
  const isNamespace = /^(at|native|c10|std|detail|\w+_internal|ck_tile|cutlass)$/;
  return {
    function: own.join('::') || symbol,
    templateArguments: others.filter((it) => !isNamespace.test(it)).join(', '),
  };
}

/** The program's own class or function, and failing that the layer's algorithm. */
function functorIn(templateArguments: string): string | undefined {
  const candidates = (templateArguments.match(QUALIFIED) ?? [])
    .map((name) => name.replace(/::operator$/, ''))
    .filter((name) => !PLUMBING.test(unqualified(name)) && !TYPE.test(unqualified(name)));
  // The arguments of rocPRIM's trampoline begin with the settings of its algorithm.
  if (/wrapped_\w+_config$/.test(candidates[0])) return candidates[0];
  return candidates.find((it) => !PORTABILITY_LAYER.test(it)) ?? candidates.find((it) => ALGORITHM.test(it));
}

/** In lower case, with spaces between: `ns::SoftMax_fwd2` gives `ns soft max fwd 2`. */
export function wordsOf(identifier: string): string {
  return identifier
    .replace(/(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)|(?<=\d)(?=[A-Za-z])|[\W_]+/g, ' ')
    .toLowerCase()
    .trim();
}
