// Reading JSON that others wrote: any member may be missing, or of another type.
import { UserError } from '../../base/errors';

export type Loose = { readonly [key: string]: Loose } | undefined;

/** An integer that a double may round, as a member's value. A quote after a letter always ends a string. */
const LONG_INTEGER = /(\w"\s*:\s*)(-?\d{16,})(?=\s*[,}])/g;
const WHOLE_NUMBER = /^(?:-?\d{1,20}|0x[\da-f]{1,16})$/i;

/** As `JSON.parse`, but long integers become strings and so stay exact. */
export function parseExactly(text: string): Loose {
  return JSON.parse(text.replace(LONG_INTEGER, '$1"$2"'));
}

/** Undefined for what is not JSON. */
export function parseOrNothing(text: unknown): Loose {
  try {
    return parseExactly(textIn(text));
  } catch {
    return undefined;
  }
}

export function textIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function listIn(value: unknown): Loose[] {
  return Array.isArray(value) ? value : [];
}

export function bigintIn(value: unknown): bigint | undefined {
  if (typeof value === 'bigint') return value;
  const isWhole = typeof value === 'string' ? WHOLE_NUMBER.test(value) : Number.isSafeInteger(value);
  return isWhole ? BigInt(value as string | number) : undefined;
}

/** NaN for anything but a whole number that a double holds exactly. */
export function safeIntegerIn(value: unknown): number {
  const converts = typeof value === 'string' ? WHOLE_NUMBER.test(value) : typeof value === 'bigint';
  const number = converts ? Number(value) || 0 : value;
  return Number.isSafeInteger(number) ? (number as number) : Number.NaN;
}

/** A count, a size or an id. Anything else is NaN: unknown. */
export function numberIn(value: unknown): number {
  const number = typeof value === 'number' ? value : safeIntegerIn(value);
  return Number.isSafeInteger(number) && number >= 0 ? number : Number.NaN;
}

export function timestampIn(value: unknown): bigint {
  const ns = bigintIn(value);
  if (ns !== undefined) return ns;
  if (typeof value !== 'number') throw new UserError('it lacks a timestamp.');
  throw new UserError(
    `the timestamp ${value} was rounded by some other tool. Use the file as it was written.`,
  );
}
