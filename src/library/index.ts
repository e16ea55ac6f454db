// The library. Whatever is exported here must stay: see docs/library.md.
export { CallbackError, TracingError, type TracingErrorCode } from './errors';
export { getKind, getOperation, listKinds } from './kinds';
export { openTrace, type SavedTrace } from './saved-trace';
export { TracedRun } from './traced-run';
export type {
  Kind,
  Operation,
  RunOptions,
  RunResult,
  StackFrame,
  TraceEvent,
  TraceRecord,
  Value,
  Verdict,
} from './types';
