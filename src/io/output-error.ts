import { getSystemErrorMap } from 'node:util';

/** A result could not be written. The message names the file and the cause. */
export class OutputError extends Error {
  constructor(
    readonly path: string,
    cause: unknown,
  ) {
    super(`cannot write ${path}: ${describe(cause)}`, { cause });
  }
}

/** Runs `step`, and blames `path` for a failure that no other file was blamed for. */
export function blaming<T>(path: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw error instanceof OutputError ? error : new OutputError(path, error);
  }
}

/** Node's own text for a system error names the call and our temporary file, which help nobody. */
function describe(cause: unknown): string {
  if (!(cause instanceof Error)) return String(cause);
  const known = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0);
  return known ? `${known[1]} (${known[0]})` : cause.message;
}
