import { UserError } from '../base/errors';
import { TracingError, type TracingErrorCode } from './errors';

/** Gives a code to what the CLI would print. Anything else is a fault of ours, and stays as it is. */
export function typedError(code: TracingErrorCode, error: unknown): unknown {
  const isUntyped = error instanceof UserError && !(error instanceof TracingError);
  return isUntyped ? new TracingError(code, error.message) : error;
}
