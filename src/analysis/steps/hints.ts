// What a kernel's name tells of its place in a model. Repetition alone cannot tell layers from steps.

export enum Hint {
  /** The host waited for the GPU, or launched a graph. */
  Break = 1,
  /** Every layer of a network has such a kernel, and a solver has none. */
  Layer = 2,
  /** It lies before the first layer or after the last. */
  Edge = 4,
  Backward = 8,
  Optimiser = 16,
  Product = 32,
  /** It belongs to a solver, which iterates until it converges. */
  Solver = 64,
}

const PATTERNS: readonly (readonly [Hint, RegExp])[] = [
  [Hint.Layer, /(rms|batch|group)_?norm|layer|attn|attention|softmax|fmha|mlp|ffn|[gr]elu|silu|mamba/i],
  [Hint.Edge, /(?<!rotary_|rope_|pos_)embed|loss|cross_?entropy|argmax|(?<!up|down|re)sampl|logits|lm_head/i],
  [Hint.Backward, /backward|bwd|[dw]grad/i],
  [Hint.Optimiser, /adam|sgd|optimi[sz]er|multi_tensor_apply|rmsprop|adagrad|(weight|param)s?_?update/i],
  [Hint.Product, /gemm|^Cijk_|matmul|mul_mat|nvjet|linear/i],
  [
    Hint.Solver,
    /spmv|csrmv|dot|axpb?y|nrm2|resid|precond|jacobi|relax|smooth|pressure|poisson|(^|[^a-z])cg/i,
  ],
];

export const hintsOf = (name: string): number =>
  PATTERNS.reduce((hints, [hint, pattern]) => (pattern.test(name) ? hints | hint : hints), 0);
