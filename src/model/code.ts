/** What a kernel's symbol has after the function's name. */
export const SYMBOL_SUFFIX = '.kd';

/** How the names of HIP's copy kernels begin. They copy buffers, rectangles, batches or images. */
export const COPY_KERNEL_PREFIX = '__amd_rocclr_copy';

/** `name` may be mangled or not. */
export function isCopyKernel(name: string): boolean {
  return name.startsWith(COPY_KERNEL_PREFIX);
}

/** One ELF file of GPU code, as loaded on one GPU. */
export interface CodeObject {
  /** Index into `Process.agents`; NaN if it belongs to none. */
  readonly agent: number;
  readonly uri: string;
  readonly loadBase: number;
  readonly loadBytes: number;
  /** What was added to the file's addresses. Can be negative. */
  readonly loadDelta: number;
  /** Where the runtime read it. Code that is embedded in a program has a `file:` URI, and comes from memory. */
  readonly storage:
    | { readonly type: 'none' }
    | { readonly type: 'file'; readonly descriptor: number }
    | { readonly type: 'memory'; readonly base: number; readonly bytes: number };
  readonly loadedNs: number;
  /** Absent if it stayed to the end. Its kernels come and go with it. */
  readonly unloadedNs?: number;
}

/** One kernel on one GPU. Sizes are the symbol's, and register counts are what it is allocated. */
export interface Kernel {
  /** As the code object has it: mangled, and ending in `.kd`. */
  readonly symbol: string;
  /** A key of `Code.codeObjects`. */
  readonly codeObject: number;
  /** The address of its descriptor, and how far from there its first instruction is. */
  readonly kernelObject: number;
  readonly entryOffset: number;
  readonly kernargBytes: number;
  readonly kernargAlignment: number;
  readonly groupBytes: number;
  readonly privateBytes: number;
  readonly sgprs: number;
  readonly vgprs: number;
  readonly accumVgprs: number;
}

/** The host's stub for a kernel, as HIP registered it. It appears once for each load of that kernel. */
export interface HostFunction {
  /** The kernel's, without `.kd`. */
  readonly symbol: string;
  /** A key of `Code.kernels`. */
  readonly kernel: number;
  readonly address: number;
  readonly module: number;
  readonly threadLimit: number;
}

export interface KernelNames {
  /** As `-M` and `-T` ask, and never renamed: `scale(float*, int)`. */
  readonly formatted: string;
  /** Of the whole symbol: `scale(float*, int) [clone .kd]`. */
  readonly demangled: string;
  /** `scale` */
  readonly truncated: string;
}

/** The GPU code that a process loaded, by ascending id. Ids count from 1 and are never reused. */
export interface Code {
  readonly codeObjects: ReadonlyMap<number, CodeObject>;
  readonly kernels: ReadonlyMap<number, Kernel>;
  readonly hostFunctions: ReadonlyMap<number, HostFunction>;
  /** For the symbol of a kernel or host function. Until `nameKernels` is applied, each is the symbol. */
  namesOf(symbol: string): KernelNames;
}

export const NO_CODE: Code = {
  codeObjects: new Map(),
  kernels: new Map(),
  hostFunctions: new Map(),
  namesOf: (symbol) => ({ formatted: symbol, demangled: symbol, truncated: symbol }),
};
