import { type ApiFunction, catalog } from './catalog';
import { readRows } from './tsv';

/** The releases whose callback data we know, in the order of the columns of hip-callback.tsv. */
export const CALLBACK_RELEASES = ['5.7', '6.0'] as const;
type CallbackRelease = (typeof CALLBACK_RELEASES)[number];

/** A function that HIP reports to its tracer callback. */
export interface CallbackFunction {
  /** As `hipApiName` gives it. */
  readonly name: string;
  readonly function: ApiFunction;
  /** Of each parameter in `hip_api_data_t`, where that is known. */
  readonly offsets: Readonly<Record<CallbackRelease, readonly number[] | undefined>>;
}

function parseOffsets(cell: string): number[] | undefined {
  return cell === '?' ? undefined : cell.split('|').filter(Boolean).map(Number);
}

export function callbackFunctions(): CallbackFunction[] {
  const byName = new Map(catalog().map((member) => [member.name, member]));
  return readRows('hip-callback.tsv').map(([name, alias, older, newer]) => {
    const member = byName.get(alias || name);
    if (!member) throw new Error(`hip-callback.tsv has ${name}, which is not in hip.tsv`);
    return { name, function: member, offsets: { '5.7': parseOffsets(older), '6.0': parseOffsets(newer) } };
  });
}
