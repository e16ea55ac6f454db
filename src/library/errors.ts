import { UsageError, UserError } from '../base/errors';
import { counted } from '../base/text/text';
import type { RunResult } from './types';

export type TracingErrorCode =
  | 'UNKNOWN_KIND'
  | 'UNKNOWN_OPERATION'
  | 'ALREADY_SUBSCRIBED'
  | 'ALREADY_STARTED'
  /** The program did not start, or its capture could not be written. */
  | 'CANNOT_RUN'
  /** The file is not a trace, or the trace was closed. */
  | 'CANNOT_READ';

/** A mistake that the caller can mend. Test its `code`: the message is for people, and may change. */
export class TracingError extends UsageError {
  override readonly name = 'TracingError';

  constructor(
    readonly code: TracingErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Callbacks threw, and the program ran to its end all the same. `cause` is the first thing thrown. */
export class CallbackError extends Error {
  override readonly name = 'CallbackError';

  constructor(
    readonly failures: number,
    cause: unknown,
    readonly result: RunResult,
  ) {
    super(`${counted(failures, 'callback')} threw.`, { cause });
  }
}

/** Gives a code to what the CLI would print. Anything else is a fault of ours, and stays as it is. */
export function typedError(code: TracingErrorCode, error: unknown): unknown {
  const isUntyped = error instanceof UserError && !(error instanceof TracingError);
  return isUntyped ? new TracingError(code, error.message) : error;
}
