// The reader's view of native/protocol, where all of this is explained.

export const FILE_MAGIC = 'rocprof-ts\r\n';
export const FILE_HEADER_BYTES = 16;
export const CAPTURE_VERSION = 1;

export const BLOCK_MAGIC = 0xb10c75f7;
export const BLOCK_HEADER_BYTES = 32;
/** One whole ring. */
export const MAX_PAYLOAD_BYTES = 2 << 20;
/** Byte offsets in a `BlockHeader`. The checksum covers everything from `Type` on. */
export enum BlockField {
  Checksum = 4,
  Type = 8,
  Bytes = 12,
  Process = 16,
  Pid = 20,
  Thread = 24,
}

export enum BlockType {
  Launch,
  Anchor,
  Records,
  Frames,
  Loss,
  End,
  Alive,
  Paging,
  Page,
}

export enum LossCause {
  RingFull,
  NoRing,
  Scribbled,
}

export enum Mode {
  Hook = 1,
  Record = 2,
  Arguments = 4,
  Track = 8,
  Entry = 128,
}

export enum RecordType {
  Padding,
  Fact,
  Call,
  CallWithoutResult,
  Marker,
  RangeStarted,
  Launched,
  Dispatch,
  Copy,
  Memory,
  Entered = 15,
}

export enum FactType {
  Process,
  Text,
  Library,
  Exit,
  UnseenWork,
  HostFunction,
  Topology,
  RuntimeStart,
  Agent,
  CodeObject,
  CodeUnloaded,
  Kernel,
  Stream,
  Name,
  NewerFunctions,
}

export enum Unseen {
  Launch,
  Queue,
  Copy,
  ForeignHandler = 4,
  CopyQueue,
}

export enum Leaving {
  Exit,
  Exec,
  ExecFailed,
}

export enum Hooking {
  Handshake,
  Scan,
  Callback,
  TooOld,
  NoTable,
  TooManyCopies,
  TooNew,
  BeforeTables,
  NoOmpt,
  OtherTool,
  NoLibomp,
}

// Records are read as 32-bit cells, the first of which is the `RecordHeader`.
export const cellsOf = (header: number): number => (header & 0xffff) * 2;
export const typeOf = (header: number): RecordType => header >>> 28;
export const detailOf = (header: number): number => (header >>> 16) & 0xfff;

/** Cells of a `CallRecord`. */
export enum CallCell {
  Value = 1,
  Start = 2,
  End = 4,
  Correlation = 6,
  Ancestor = 7,
  HighBits = 8,
  Place = 9,
  Arguments = 10,
}

/** Cells of a `Work`, and from `Id` on of a `QueuedWork`. */
export enum WorkCell {
  Agent = 1,
  Start = 2,
  End = 4,
  Correlation = 6,
  Call = 8,
  Range = 10,
  RangeText = 12,
  Thread = 13,
  Stream = 14,
  Graph = 15,
  Node = 16,
  InHip = 17,
  Id = 18,
  Enqueued = 20,
  SeenDone = 22,
}

export enum DispatchCell {
  Queue = 24,
  Kernel = 26,
  Grid = 27,
  Workgroup = 30,
  PrivateBytes = 33,
  GroupBytes = 34,
  Size = 36,
}

/** Cells of the `KernelCopy` that follows a copy kernel's `DispatchCell`s. */
export enum KernelCopyCell {
  Bytes = 36,
  SourceAgent = 38,
  DestinationAgent = 39,
  HostMemory = 40,
  Size = 42,
}

export enum CopyCell {
  Bytes = 24,
  Source = 26,
  Destination = 28,
  SourceAgent = 30,
  HostMemory = 31,
  Size = 32,
}

export enum HostMemory {
  Unknown,
  Pinned,
  Pageable,
}

export enum MemoryCell {
  Ancestor = 18,
  Address = 20,
  Bytes = 22,
  Queue = 24,
  Flags = 26,
  Size = 28,
}

export enum LaunchedCell {
  Kernel = 1,
  Id = 2,
  Enqueued = 4,
  Correlation = 6,
  Thread = 8,
  Stream = 9,
  InRange = 10,
  RangeText = 11,
  Size = 12,
}

/** Cells of a `Frame`. */
export enum FrameCell {
  Start = 0,
  Correlation = 2,
  Operation = 4,
  Text = 5,
  Size = 6,
}

export const TWO_32 = 2 ** 32;

/** Linux has no larger id of a process or thread. */
export const MAX_PID = 1 << 22;

/** A 64-bit field that should stay below 2^53. One that does not stops there, to remain a whole number. */
export const wideAt = (cells: Uint32Array, at: number): number =>
  Math.min(cells[at] + cells[at + 1] * TWO_32, Number.MAX_SAFE_INTEGER);

/** For ordering only: after 104 days of uptime it is rounded. */
export const gpuEndAt = (cells: Uint32Array, record: number): number =>
  cells[record + WorkCell.End] + cells[record + WorkCell.End + 1] * TWO_32;

export const correlationAt = (cells: Uint32Array, record: number): number =>
  cells[record + CallCell.Correlation] + (cells[record + CallCell.HighBits] & 0xffff) * TWO_32;

export const ancestorAt = (cells: Uint32Array, record: number): number =>
  cells[record + CallCell.Ancestor] + (cells[record + CallCell.HighBits] >>> 16) * TWO_32;

/** `bytes` must start at a multiple of 4. */
export const cellsIn = (bytes: Buffer): Uint32Array =>
  new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
