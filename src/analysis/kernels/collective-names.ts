// Tells by its name whether a kernel exchanges data with other ranks, and in which way.
import { partsOf, wordsOf } from './name-parts';

/** For a kernel such as `ncclDevKernel_Generic`, which runs any collective. */
export const UNKNOWN_COLLECTIVE = 'unknown collective';

/** A quick test, which spares most names the parsing. */
const MAY_COMMUNICATE =
  /ccl|all_?(reduce|gather|to_?all|2all)|reduce_?scatter|cross_device|quick_?reduce|shmem|deep_ep|mori|pplx|ar_ll/i;
/** All their kernels communicate: RCCL, NCCL, MSCCL, MSCCL++, the SHMEMs, and those for expert parallelism. */
const LIBRARY = /^(nccl|rccl|msccl|quickreduce|nvshmem|rocshmem|pplx::)/i;
const EXPERT_EXCHANGE = /\b(deep_ep|mori|pplx)\b.*(dispatch|combine)(?!_layout)/i;
/** These only have a collective in their name: they work within one GPU, or mostly compute. */
const LOCAL = /^triton (poi|red|per|tem|for)\b|\b(block|warp|wave) all|\b(gemm|matmul|one rank)\b/;

/** The first that matches counts. A program's own kernel is a collective only by one of these. */
const AMONG_ALL: readonly (readonly [string, RegExp])[] = [
  // AITER's `reduce_scatter_cross_device_store` sends its sums to every rank.
  ['all-reduce', /\ball ?reduce|cross device (reduce|store)|quick ?reduce|^aiter ar ll\b/],
  ['reduce-scatter', /\breduce ?scatter/],
  ['all-gather', /\ball ?gather/],
  ['all-to-all', /\ball ?(to|2) ?all/],
];
const OTHERS: readonly (readonly [string, RegExp])[] = [
  ['send/receive', /\b(send|recv)/],
  ['broadcast', /\b(broadcast|bcast)/],
  ['reduce', /\breduce/],
  ['gather', /\bgather/],
  ['scatter', /\bscatter/],
  ['barrier', /\bbarrier/],
];

const firstIn = (table: typeof OTHERS, words: string): string | undefined =>
  table.find(([, pattern]) => pattern.test(words))?.[0];

/** One spelling for `ncclAllReduce`, `nccl:all_reduce` and `allreduce_coalesced`. */
export function collectiveNamed(text: string): string | undefined {
  const words = wordsOf(text);
  return firstIn(AMONG_ALL, words) ?? firstIn(OTHERS, words);
}

/** Undefined for a kernel that does not communicate. */
export function collectiveOf(kernel: string): string | undefined {
  if (!MAY_COMMUNICATE.test(kernel)) return undefined;
  const name = partsOf(kernel).function;
  if (EXPERT_EXCHANGE.test(name)) return 'all-to-all';
  if (LIBRARY.test(name)) return collectiveNamed(name) ?? UNKNOWN_COLLECTIVE;
  const words = wordsOf(name);
  return LOCAL.test(words) ? undefined : firstIn(AMONG_ALL, words);
}

export const isCollective = (kernel: string): boolean => collectiveOf(kernel) !== undefined;
