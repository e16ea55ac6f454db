// Generated from native/protocol by scripts/protocol.ts. The headers explain all of this.
// A Cell enum gives a struct's offsets in cells of 32 bits, and BlockField gives them in bytes.

export const FILE_MAGIC = 'rocprof-ts\x0d\x0a';
export const FILE_HEADER_BYTES = 16;
export const BLOCK_MAGIC = 2970383863;
export const BLOCK_HEADER_BYTES = 32;
export const MAX_PAYLOAD_BYTES = 2097152;
export const ENDS_WITH_STACK = 134217728;
export const PAGING_BYTES = 32;
export const PAGE_HEADER_PAYLOAD_BYTES = 56;

export enum BlockType {
  Launch = 0,
  Anchor = 1,
  Records = 2,
  Frames = 3,
  Loss = 4,
  End = 5,
  Alive = 6,
  Paging = 7,
  Page = 8,
  Ending = 9,
  Unfinished = 12,
}

export enum LossCause {
  RingFull = 0,
  NoRing = 1,
  Scribbled = 2,
}

export enum Mode {
  Hook = 1,
  Record = 2,
  Arguments = 4,
  Track = 8,
  Stack = 16,
  StackOfFailure = 32,
  Paused = 64,
  Entry = 128,
}

export enum RecordType {
  Padding = 0,
  Fact = 1,
  Call = 2,
  CallWithoutResult = 3,
  Marker = 4,
  RangeStarted = 5,
  Launched = 6,
  Dispatch = 7,
  Copy = 8,
  Memory = 9,
  Entered = 15,
}

export enum Named {
  Thread = 0,
  Agent = 1,
  Device = 2,
  Stream = 3,
}

export enum Unseen {
  Launch = 0,
  Queue = 1,
  Copy = 2,
  ForeignHandler = 4,
  CopyQueue = 5,
  Stream = 6,
  Cause = 7,
}

export enum Leaving {
  Exit = 0,
  Exec = 1,
  ExecFailed = 2,
}

export enum Hooking {
  Handshake = 0,
  Scan = 1,
  Callback = 2,
  TooOld = 3,
  NoTable = 4,
  TooManyCopies = 5,
  TooNew = 6,
  BeforeTables = 7,
  NoOmpt = 8,
  OtherTool = 9,
  NoLibomp = 10,
  Hidden = 11,
  CallbackTaken = 12,
  Interposed = 13,
  NotInterposed = 14,
  UnknownAbi = 15,
}

export enum HostMemory {
  Unknown = 0,
  Pinned = 1,
  Pageable = 2,
}

export enum Shortage {
  None = 0,
  Rings = 1,
  SystemV = 2,
  AddressSpace = 3,
  Permission = 4,
  Namespace = 5,
  Stall = 6,
  Count = 7,
}

export enum FrameKind {
  NoBinary = 0,
  Python = 65533,
  Graph = 65534,
  Cut = 65535,
}

export enum StackNote {
  UnknownPython = 0,
}

export enum FactType {
  Process = 0,
  Text = 1,
  Library = 2,
  Exit = 3,
  UnseenWork = 4,
  HostFunction = 5,
  Topology = 6,
  RuntimeStart = 7,
  Agent = 8,
  CodeObject = 9,
  CodeUnloaded = 10,
  Kernel = 11,
  Stream = 12,
  Name = 13,
  NewerFunctions = 14,
  TextsRetired = 15,
  Binary = 16,
  PythonLine = 17,
  Stack = 18,
  StackNote = 19,
}

export enum BlockField {
  Checksum = 4,
  Type = 8,
  Bytes = 12,
  Process = 16,
  Pid = 20,
  Thread = 24,
}

export enum PagingCell {
  First = 2,
  PageBytes = 4,
}

export enum PageCell {
  Sequence = 0,
  Used = 2,
  HoldsNames = 4,
  MaxBytes = 6,
  LostPosition = 8,
  LostStamp = 10,
  LostNames = 12,
}

export enum FactCell {
  Numbers = 2,
}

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
  Id = 18,
  Enqueued = 20,
  SeenDone = 22,
  InHipAndStack = 17,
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
  RangeText = 11,
  InRangeAndStack = 10,
  Size = 12,
}

export enum FrameCell {
  Start = 0,
  Correlation = 2,
  Operation = 4,
  Text = 5,
  Size = 6,
}
