// What a function of HIP or CUDA is for, as far as the rules care.
import { argumentLayout } from '../model/arguments';
import { isRuntime, type Operation } from '../model/operation';

export enum Role {
  None,
  BlockingCopy,
  Wait,
  Allocation,
  Free,
}

/** Stream-ordered allocations come from a pool, which is the cure for both faults of allocating. */
const PATTERNS: readonly (readonly [Role, RegExp])[] = [
  [Role.BlockingCopy, /^(hip(Drv)?|cuda|cu)Memcpy(?!.*Async)/],
  [Role.Wait, /^(hip|cuda|cu)(Device|Stream|Event|Ctx|ExecutionCtx)Synchronize/],
  [
    Role.Allocation,
    /^hip(Malloc(?!.*Async)|(Ext)?Host(Malloc|Alloc)|ExtMallocWithFlags|MemAlloc(Host|Pitch)|MemCreate|Array(3D)?Create)/,
  ],
  [Role.Free, /^hip(Free(?!Async)|HostFree|MemRelease|ArrayDestroy)/],
  [Role.Allocation, /^cu(da)?(Malloc|HostAlloc|MemAlloc|MemHostAlloc|MemCreate|Array(3D)?Create)(?!.*Async)/],
  [Role.Free, /^cu(da)?(Free|MemFree|MemRelease|ArrayDestroy)(?!Async)/],
];

export function roleOf({ domain, name }: Pick<Operation, 'domain' | 'name'>): Role {
  return (isRuntime(domain) && PATTERNS.find(([, pattern]) => pattern.test(name))?.[0]) || Role.None;
}

/** Where among a copy's arguments its size lies, or -1. */
export function copySizeOffset(operation: Operation): number {
  const isCopy = operation.domain === 'HIP_API' && operation.name.startsWith('hipMemcpy');
  const index = operation.parameters.findIndex(({ name }) => /^(sizeBytes|ByteCount)$/.test(name));
  return isCopy && index >= 0 ? argumentLayout(operation).offsets[index] : -1;
}

/** Whether its result says if it failed. The calls that only hand back an earlier error do not count. */
export function canFail({ name, returns }: Operation): boolean {
  return returns.kind === 'enum' && !/^hip(Ext)?(GetLastError|PeekAtLastError)$/.test(name);
}

/** Answers that are no failures. */
export const NOT_ERRORS: ReadonlySet<string> = new Set([
  'hipErrorNotReady',
  // HIP has no call that asks whether access is on, so RCCL and PyTorch turn it on again.
  'hipErrorPeerAccessAlreadyEnabled',
  'HSA_STATUS_INFO_BREAK',
  'ncclInProgress',
]);
