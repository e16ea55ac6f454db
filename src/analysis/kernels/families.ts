// Sorts kernels into families by the words of their names.
import { isCollective } from './collective-names';
import { partsOf, wordsOf } from './name-parts';

export type Family =
  | 'GEMM'
  | 'attention'
  | 'convolution'
  | 'normalisation'
  | 'softmax'
  | 'reduction'
  | 'elementwise'
  | 'casts'
  | 'layout'
  | 'optimiser'
  | 'MoE'
  | 'sort/scan/index'
  | 'FFT'
  | 'sparse'
  | 'solver'
  | 'random'
  | 'collective'
  | 'other';

type Rules = readonly (readonly [Family, RegExp])[];

/** Each pattern must begin a word. */
const rules = (...rows: (readonly [Family, string])[]): Rules =>
  rows.map(([family, patterns]) => [family, new RegExp(`\\b(${patterns})`)]);

const NORM =
  '(layer|rms|batch|group|instance|l 2|qk?|weight) ?norm|rms\\b|bn (fw|bw)|gamma beta|ln (fwd|bwd)|cu compute grad input|lrn';
const SOFTMAX = '(log ?)?soft ?max|cross entropy';
const ATTENTION = 'attn|attention|flash\\b|fmha|sdpa|mha\\b|mla\\b';
const GEMM = '\\w*gem[mv]|mat ?mul|mul mat|[ab]?(dd)?mm\\b';

/** The first that matches counts, so a fused kernel goes by its heaviest part. */
const BY_NAME = rules(
  ['GEMM', 'cijk|nvjet'],
  ['layout', 'deep gemm transpose'],
  ['MoE', 'f?moe|mo e\\b|expert|gateup|topk (gating|softmax|sigmoid)|grouped topk|mul mat id|mm ids'],
  [
    'attention',
    `${ATTENTION}|pa\\b|paged|kv ?(cache|indices|buffer|splits)|(write|store) kv|and cache|mqa|gqa|batch (prefill|decode)|merge states?|gated delta|dot do o|convert dq|bwd kernel (dk|dq|fuse)|bwd preprocess|^fwd (grouped )?kernel( stage \\d)?$`,
  ],
  ['FFT', '\\w*fft|bluestein|real 2 complex|complex 2 real|[rc] 2 [rc] even'],
  [
    'convolution',
    'conv(\\b|olution|olve)|bwd (weight|data)|igemm|implicit gemm|winograd|[fdw](prop|grad)\\b|im (\\d d )?2 col|col 2 im|miopen sp 3|scudnn',
  ],
  ['sparse', '(roc|cu|hip)sparse|(csr|bsr|coo|ell)(mv|mm|sv|sm|gemm|ilu)|sp ?m[vm]\\b'],
  [
    'solver',
    '(roc|cu)solver|getr[fis]|getf 2|potr[fs]|potf 2|geqr|trs[mv]|trtri|laswp|larf|sy(ev|trd)|gesvd',
  ],
  ['GEMM', `${GEMM}|wv split|split ?k ?reduce|llmm|marlin|machete|syrk|trmm|symm|symv`],
  ['optimiser', 'adam|sgd|lamb\\b|adagrad|rmsprop|lion\\b|optimi[sz]er|multi tensor apply'],
  ['normalisation', `${NORM}|norm f \\d|rowwise moments|compute (backward )?fused params|internal gradients`],
  ['softmax', SOFTMAX],
  ['random', 'distribution|(roc|cu|hip)rand|philox|xorwow|randn?\\b|sampling|gumbel|multinomial'],
  [
    'casts',
    '(de)?quant|cast\\b|convert|b?float \\d+ (tofloat \\d+ )?copy|to (fp|bf) \\d|cpy f \\d+ (f|q) \\d',
  ],
  ['elementwise', 'elementwise kernel with index|upsample|rope|rotary|act and mul'],
  [
    'sort/scan/index',
    '(arg|radix |merge )?sort|radix|onesweep|scan|cumsum|top ?k|index|gather|scatter|embedding|[gs]et rows|select|partition|unique|histogram|nonzero|searchsorted',
  ],
  [
    'layout',
    'transpose|permute|cat\\b|concat|copy|cpy|memcpy|pad\\b|padding|flip|roll\\b|n[chw]{3} (to|2) n',
  ],
  ['reduction', 'reduc|sum\\b|mean\\b|arg ?m(ax|in)|pool|dot\\b|nrm 2|asum|i?amax|nll loss|norm\\b'],
  [
    'elementwise',
    'element ?wise|pointwise|unary|binary|bcast|(sub tensor )?op (with|tensor)|fill|memset|[sd]?axpb?y|scale?\\b|add\\b|mul\\b|silu|gelu|relu|swiglu|sigmoid|tanh|activ|dropout|clamp|bias',
  ],
);

/** TorchInductor names a kernel after its sort, and then the operators that it fused. */
const INDUCTOR = /^triton (poi|red|per|tem|for|spl)\b/;
const BY_INDUCTOR = rules(
  ['attention', `^triton tem.*(${ATTENTION})`],
  ['convolution', '^triton tem.*convolution'],
  ['GEMM', '^triton tem'],
  ['optimiser', '^triton for'],
  ['sort/scan/index', '^triton spl'],
  ['casts', '^triton poi fused( to copy| convert element type)+[ \\d]*$'],
  ['layout', '^triton poi fused( clone| cat| copy| view| transpose| permute)+[ \\d]*$'],
  ['elementwise', '^triton poi'],
  ['softmax', SOFTMAX],
  ['normalisation', `${NORM}|rsqrt`],
  ['reduction', 'triton'],
);

/** ATen's loops are elementwise whatever their functor is called, but for these. */
const BY_LOOP = rules(
  ['random', 'distribution'],
  ['sort/scan/index', 'index elementwise|scatter gather'],
  ['normalisation', NORM],
  ['casts', 'b?float \\d+ .*copy kernel'],
  ['layout', 'direct copy'],
  ['elementwise', 'elementwise'],
);
/** ATen's one copy kernel converts types in these instances. */
const CONVERTS = /WithCast|gpu_kernel_impl[<I]/;

const firstIn = (table: Rules, words: string): Family | undefined =>
  table.find(([, pattern]) => pattern.test(words))?.[0];

export function familyOf(kernel: string): Family {
  if (isCollective(kernel)) return 'collective';
  const { function: name, functor = '' } = partsOf(kernel);
  const [own, given] = [wordsOf(name), wordsOf(functor)];
  if (INDUCTOR.test(own)) return firstIn(BY_INDUCTOR, own) as Family;
  if (own.includes('elementwise kernel')) {
    const family = firstIn(BY_LOOP, `${own} ${given}`) as Family;
    return family === 'layout' && CONVERTS.test(kernel) ? 'casts' : family;
  }
  if (own === 'at native reduce kernel') return 'reduction';
  return firstIn(BY_NAME, `${own} ${given}`.trim()) ?? 'other';
}
