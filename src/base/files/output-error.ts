import { causeOf, PlacedError } from '../errors';

/** A result could not be written. The message names the file and the cause. */
export class OutputError extends PlacedError {
  constructor(
    readonly path: string,
    cause: unknown,
  ) {
    super(`cannot write ${path}: ${causeOf(cause)}`, { cause });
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
