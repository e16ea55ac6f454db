// What the terminal, Markdown and HTML views of a report or comparison share.

/** A figure, with the number that it sorts by. */
interface Figure {
  readonly text: string;
  readonly value: number;
}

/** A string is a name, and may be the program's own text. */
export type Cell = string | Figure;

export interface Listing {
  readonly title: string;
  /** The first is the heading of the names. */
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
  /** By row, where the first column has short names. Only the page has room for them. */
  readonly wholeNames?: readonly string[];
  /** Rows that are not shown. */
  readonly more: number;
  /** How many of the rows sum others up. */
  readonly summaries?: number;
}

export interface Item {
  readonly title: string;
  readonly lines: readonly string[];
}

export interface Document {
  readonly title: string;
  /** What limits the run, and then how its time divides. None where the input cannot tell. */
  readonly verdict?: readonly string[];
  readonly lead: readonly string[];
  readonly tables: readonly Listing[];
  /** What the reader is to act on. `whenEmpty` stands in for none. */
  readonly conclusion: {
    readonly title: string;
    readonly items: readonly Item[];
    readonly whenEmpty: string;
  };
}

export function figure(value: number | null | undefined, spell: (value: number) => string): Figure {
  return value === null || value === undefined || Number.isNaN(value)
    ? { text: 'unknown', value: -1 }
    : { text: spell(value), value };
}

/** No table for no entries. */
export function tableOf<T>(
  title: string,
  entries: readonly T[] | null,
  most: number,
  columns: Readonly<Record<string, (entry: T) => Cell>>,
  wholeNameOf?: (entry: T) => string,
): Listing[] {
  if (!entries?.length) return [];
  const rows = entries.slice(0, most).map((entry) => Object.values(columns).map((cellOf) => cellOf(entry)));
  const wholeNames = wholeNameOf && entries.slice(0, most).map(wholeNameOf);
  return [{ title, columns: Object.keys(columns), rows, wholeNames, more: entries.length - rows.length }];
}
