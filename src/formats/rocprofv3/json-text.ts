/** A number that is spelled with a fraction even if whole, for readers that take its type from that. */
export class Real {
  constructor(readonly value: number) {}
}

/** Bigints are exact. NaN, the model's "unknown", is `null`. */
export type Json = string | number | bigint | boolean | null | Real | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

/** Compact, or with `indent` a member to a line. Not for every record: it makes many strings. */
export function jsonText(value: Json, indent = '', margin = indent && '\n'): string {
  if (typeof value === 'bigint') return String(value);
  if (value instanceof Real) return JSON.stringify(value.value).replace(/^-?\d+$/, '$&.0');
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  const inner = margin + indent;
  const isList = Array.isArray(value);
  const members = Object.entries(value).map(([key, member]) => {
    const label = isList ? '' : `${JSON.stringify(key)}:${indent && ' '}`;
    return inner + label + jsonText(member, indent, inner);
  });
  const body = members.length > 0 ? members.join(',') + margin : '';
  return isList ? `[${body}]` : `{${body}}`;
}
