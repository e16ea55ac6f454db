// What a function of HIP or CUDA is for, as far as the rules care.
import { argumentLayout } from '../../model/arguments';
import { type Domain, isApiCall, isRuntime, type Operation } from '../../model/operation';

export enum Role {
  None,
  BlockingCopy,
  AsyncCopy,
  Wait,
  Allocation,
  Free,
  /** A call of a library above HIP, such as RCCL, which waits for other ranks or for hardware. */
  Library,
}

/**
 * The names of each role's functions. Stream-ordered allocations have no role, since their pool is the cure that the
 * rules advise.
 */
const PATTERNS: readonly (readonly [Role, RegExp])[] = [
  [Role.BlockingCopy, /^(hip(Drv)?|cuda|cu)Memcpy(?!.*Async)/],
  [Role.AsyncCopy, /^(hip(Drv)?|cuda|cu)Memcpy/],
  [Role.Wait, /^(hip|cuda|cu)(Device|Stream|Event|Ctx|ExecutionCtx)Synchronize/],
  [
    Role.Allocation,
    /^hip(Malloc(?!.*Async)|(Ext)?Host(Malloc|Alloc)|ExtMallocWithFlags|MemAlloc(Host|Pitch)|MemCreate|Array(3D)?Create)/,
  ],
  [Role.Free, /^hip(Free(?!Async)|HostFree|MemRelease|ArrayDestroy)/],
  [Role.Allocation, /^cu(da)?(Malloc|HostAlloc|MemAlloc|MemHostAlloc|MemCreate|Array(3D)?Create)(?!.*Async)/],
  [Role.Free, /^cu(da)?(Free|MemFree|MemRelease|ArrayDestroy)(?!Async)/],
];

export const isLibrary = (domain: Domain): boolean =>
  isApiCall({ domain }) && !isRuntime(domain) && domain !== 'HSA_API';

export const isLaunch = ({ name }: { readonly name: string }): boolean => name.includes('Launch');

/** Whether such a call returns only when the GPU has done its earlier work. */
export const drains = (role: Role): boolean =>
  role === Role.Wait || role === Role.BlockingCopy || role === Role.Free;

export function roleOf({ domain, name }: Pick<Operation, 'domain' | 'name'>): Role {
  if (isLibrary(domain)) return Role.Library;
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

/** Error codes that are ordinary answers, not failures. */
export const NOT_ERRORS: ReadonlySet<string> = new Set([
  'hipErrorNotReady',
  // HIP has no call that asks whether access is on, so RCCL and PyTorch turn it on again.
  'hipErrorPeerAccessAlreadyEnabled',
  'HSA_STATUS_INFO_BREAK',
  'ncclInProgress',
]);

/** Frameworks, RCCL, MIOpen and MPI call these to learn whether something exists, or what an address is. */
const PROBE =
  /^hip((Drv)?PointerGetAttributes?|ModuleGet(Function|Global)|(Device|Func|MemRange)GetAttributes?|Get(ProcAddress|DeviceCount|FuncBySymbol)|MemGet(AddressRange|HandleForAddressRange)|MemPtrGetInfo|MemRetainAllocationHandle|HostGet(DevicePointer|Flags)|CtxGet\w+|(Event|Stream)Query|Stream(IsCapturing|GetCaptureInfo\w*))$/;
/** The errors by which a probe answers no. Any other, such as an illegal address, is a real fault. */
const NO =
  /^hipError(InvalidValue|NotFound|NotSupported|NoDevice|Invalid(Context|DevicePointer|DeviceFunction|Symbol)|CapturedEvent|StreamCaptureImplicit)$/;
const ALREADY_SO = /^hipError(HostMemoryAlreadyRegistered|PeerAccessNotEnabled)$/;

/** Whether a failure is one that its caller expects, and handles. */
export const isExpected = (error: string, name: string): boolean =>
  ALREADY_SO.test(error) || (PROBE.test(name) && NO.test(error));
