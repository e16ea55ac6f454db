import { getSystemErrorMap } from 'node:util';

/** A failure that the user can mend. Its message names the cause and the cure, and is all they see. */
export class UserError extends Error {}

/** The command line itself is wrong. */
export class UsageError extends UserError {}

/** Describes an errno or a failed system call. Node's own message would name the call and our temporary files. */
export function causeOf(error: unknown): string {
  const errno = typeof error === 'number' ? -error : (error as NodeJS.ErrnoException).errno;
  const known = getSystemErrorMap().get(errno ?? 0);
  if (known) return `${known[1]} (${known[0]})`;
  return error instanceof Error ? error.message : `error ${error}`;
}

/** Prefixes a `UserError` with the place where it arose. Any other error is returned as it is. */
export function at(place: string, error: unknown): unknown {
  if (!(error instanceof UserError) || error instanceof PlacedError) return error;
  return new PlacedError(`${place}: ${error.message}`, { cause: error });
}

/** An error whose message names its file already. */
export class PlacedError extends UserError {}
