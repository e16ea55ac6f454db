// The data that the library hands out. Each name here is a promise; docs/library.md is their manual.

/** A kind of event, under the name and number that AMD's callback tracing gives it. */
export interface Kind {
  readonly id: number;
  readonly name: string;
  readonly operations: readonly Operation[];
}

export interface Operation {
  /** Unique within its kind. */
  readonly id: number;
  readonly name: string;
  /** With their C types. */
  readonly parameters: readonly { readonly name: string; readonly type: string }[];
}

/**
 * Pointers and 64-bit integers are bigints. An enum is its enumerator's name, if it has one. A struct that is
 * passed by value is an object, an array in it is its bytes, and a null string is null.
 */
export type Value = number | bigint | string | null | Uint8Array | Values;
export type Values = { readonly [name: string]: Value };

interface Named {
  /** The names of its `Kind` and `Operation`. */
  readonly kind: string;
  readonly operation: string;
  readonly pid: number;
}

/** One function's place in a call stack. What is not known is undefined. */
export interface StackFrame {
  /** `cut` stands for outer frames that could not be walked. After `graph` come the frames that captured a node. */
  readonly kind: 'native' | 'python' | 'cut' | 'graph';
  /** Demangled. */
  readonly function: string | undefined;
  readonly file: string | undefined;
  readonly line: number | undefined;
  /** The path of the program or shared library, and its build id in hexadecimal. */
  readonly binary: string | undefined;
  readonly buildId: string | undefined;
  /** As the binary's symbols count; without a binary, in the process. */
  readonly address: bigint | undefined;
  /** Whether the compiler put its code into that of the frame before. */
  readonly inlined: boolean;
}

interface OfThread extends Named {
  /** For GPU work, the thread that submitted it. */
  readonly threadId: number;
  /** Unique to a call or range in its process. GPU work has that of the call that submitted it. */
  readonly correlationId: number;
  /** Only if one was recorded. Outermost frame first. GPU work has that of the call that caused it. */
  readonly stack?: readonly StackFrame[];
}

/** All times are `CLOCK_BOOTTIME` nanoseconds. */
interface Span extends OfThread {
  readonly startNs: bigint;
  readonly endNs: bigint;
}

interface GpuSpan extends Span {
  /** The logical node id of its CPU or GPU, if that is known. For a copy, the destination. */
  readonly agentId: number | undefined;
  readonly streamId: number;
}

export interface CallRecord extends Span {
  readonly type: 'call';
  /** The correlation id of the call or range around it, or 0. */
  readonly ancestorId: number;
  /** By parameter name. Empty if the trace does not hold them. */
  readonly args: Values;
  /** What a call that succeeded stored through its pointers to scalars. */
  readonly outputs: Values;
  /** Undefined for a `void` function, and where the runtime does not show it. */
  readonly result: Value | undefined;
}

/** A roctx mark or range. */
export interface MarkerRecord extends Span {
  readonly type: 'marker';
  readonly ancestorId: number;
  readonly message: string;
}

type Size = { readonly x: number; readonly y: number; readonly z: number };

export interface DispatchRecord extends GpuSpan {
  readonly type: 'dispatch';
  readonly dispatchId: number;
  readonly queueId: number;
  readonly kernelId: number;
  /** Demangled. */
  readonly kernelName: string;
  /** In work-items. */
  readonly grid: Size;
  readonly workgroup: Size;
  readonly privateBytes: number;
  readonly groupBytes: number;
}

export interface CopyRecord extends GpuSpan {
  readonly type: 'copy';
  readonly sourceAgentId: number | undefined;
  readonly bytes: number | undefined;
}

/** An allocation or a free, of scratch too. */
export interface MemoryRecord extends GpuSpan {
  readonly type: 'memory';
  readonly address: bigint | undefined;
  readonly bytes: number | undefined;
}

export interface CodeObjectRecord extends Named {
  readonly type: 'codeObject';
  readonly action: 'load' | 'unload';
  readonly timeNs: bigint;
  readonly codeObjectId: number;
  readonly agentId: number | undefined;
  readonly uri: string;
}

/** A kernel of a code object, or the host's function that launches it. */
export interface SymbolRecord extends Named {
  readonly type: 'symbol';
  readonly timeNs: bigint;
  readonly codeObjectId: number;
  readonly kernelId: number;
  /** Mangled. */
  readonly symbol: string;
  /** Of the kernel's descriptor, or of the host's function. */
  readonly address: bigint;
}

export type TraceRecord =
  CallRecord | MarkerRecord | DispatchRecord | CopyRecord | MemoryRecord | CodeObjectRecord | SymbolRecord;

/** A kernel was put in its queue. */
interface Enqueue extends OfThread {
  readonly type: 'enqueue';
  readonly timeNs: bigint;
  readonly dispatchId: number;
  readonly kernelId: number;
  readonly kernelName: string;
  readonly streamId: number;
}

/** A stream was made or destroyed, or a call is working on it. */
interface StreamChange extends Named {
  readonly type: 'stream';
  readonly timeNs: bigint;
  readonly threadId: number;
  readonly streamId: number;
  readonly handle: bigint;
}

type Phased<Phase, Event> = Event & { readonly phase: Phase };

/** What a callback receives. Calls and markers come twice, and the rest once. */
export type TraceEvent =
  | Phased<'enter', Omit<CallRecord, 'endNs' | 'outputs' | 'result'> | Omit<MarkerRecord, 'endNs'>>
  | Phased<'exit', CallRecord | MarkerRecord>
  | Phased<'none', Exclude<TraceRecord, CallRecord | MarkerRecord> | Enqueue>
  | Phased<'enter' | 'exit' | 'none', StreamChange>;

/** Whether anything is missing from a trace. */
export interface Verdict {
  /** Null for a CSV file or one of rocprofv3's, which do not tell. */
  readonly complete: boolean | null;
  /** Only if ranks of a job ended badly. `rank` died first, and is null if that cannot be told. */
  readonly died?: {
    readonly rank: number | null;
    readonly hostname: string | null;
    readonly pid: number | null;
    readonly ranks: readonly number[];
    readonly lines: readonly string[];
  };
  /** As in a manifest. */
  readonly problems: readonly { readonly kind: string; readonly message: string; readonly pid?: number }[];
  /** Only if filters or switches left records out: each of them, for people. */
  readonly filtered?: readonly string[];
  /** Only if a flight recorder dropped its oldest events. */
  readonly overwritten?: { readonly maxCaptureBytes: number; readonly keptSeconds: number };
}

/** By default, the program has the folder, environment and standard streams of this process. */
export interface RunOptions {
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** For all three streams, or for each. A number is an open descriptor. */
  readonly stdio?: 'inherit' | 'ignore' | readonly ('inherit' | 'ignore' | number)[];
  /** Gives launches, copies, allocations and waits their call stacks, as `--call-stacks` does. */
  readonly callStacks?: boolean;
}

export interface RunResult {
  /** Null if a signal ended the program. */
  readonly exitCode: number | null;
  /** Such as `SIGKILL`, or null. A real-time signal has no name, and is given as `signal 34`. */
  readonly signal: string | null;
  readonly verdict: Verdict;
}
