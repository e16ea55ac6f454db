// The library. Whatever is exported here must stay: see docs/library.md.
export { CallbackError, TracingError, type TracingErrorCode } from './library/errors';
export { getKind, getOperation, listKinds } from './library/kinds';
export { openTrace, type SavedTrace } from './library/saved-trace';
export { TracedRun } from './library/traced-run';
export type {
  Kind,
  Operation,
  RunOptions,
  RunResult,
  TraceEvent,
  TraceRecord,
  Value,
  Verdict,
} from './library/types';
