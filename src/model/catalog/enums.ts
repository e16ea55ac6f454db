import { readRows } from './tsv';

let names: Map<string, string> | undefined;

/** The enumerator of `type` with this value, or undefined if there is none. Of two, the first is meant. */
export function enumName(type: string, value: number): string | undefined {
  names ??= new Map(
    readRows('enums.tsv')
      .reverse()
      .map(([owner, name, number]) => [`${owner} ${number}`, name]),
  );
  return names.get(`${type} ${value}`);
}
