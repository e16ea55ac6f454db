/** One kernel on one GPU. Sizes are the symbol's, and register counts are what it is allocated. */
export interface Kernel {
  /** As the code object has it: mangled, and ending in `.kd`. */
  readonly symbol: string;
  readonly groupBytes: number;
  readonly privateBytes: number;
  readonly sgprs: number;
  readonly vgprs: number;
  readonly accumVgprs: number;
}

/** The GPU code that a process loaded. Ids count from 1 and are never reused. */
export interface Code {
  readonly kernels: ReadonlyMap<number, Kernel>;
}
