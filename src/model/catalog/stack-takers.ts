import { readRows } from './tsv';

let rows: { causes: string[]; pattern: RegExp }[] | undefined;

/**
 * For a function that takes a call stack: the tables of the GPU work that it causes, which need that stack even if
 * the call is not recorded. Undefined for any other function.
 */
export function stackServes(name: string): readonly string[] | undefined {
  rows ??= readRows('stacks.tsv').map(([causes, functions]) => ({
    causes: causes === 'none' ? [] : causes.split('|'),
    pattern: new RegExp(`^(?:${functions})(?:_spt)?$`),
  }));
  return rows.find(({ pattern }) => pattern.test(name))?.causes;
}
