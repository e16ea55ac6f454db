/** A string cell: quoted, with quotes doubled, and exact unless a spreadsheet would run it. */
export function textCell(text: string): string {
  return `"${isFormula(text) ? "'" : ''}${text.replaceAll('"', '""')}"`;
}

/** Undoes what `textCell` does to a formula. */
export function withoutGuard(text: string): string {
  return text.startsWith("'") && isFormula(text.slice(1)) ? text.slice(1) : text;
}

export function headerRow(columns: readonly string[]): string {
  return `${columns.map(textCell).join(',')}\n`;
}

/** Some spreadsheets skip leading blanks, and East Asian ones accept the full-width signs. */
const OPENS_FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
const NUMBER = /^[+-](\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Nothing that could call a function, start a program or refer to another file. */
const PLAIN = /^[\p{L}\p{N} _.,:#/*<>=+-]*$/u;
/** An operator that lacks its operand, as in `--- phase 2 ---` and `--> solve`, does not parse. */
const DANGLING_OPERATOR = /^[=-]+>|[*<>=+-]$/;

function isFormula(text: string): boolean {
  if (!OPENS_FORMULA.test(text)) return false;
  const trimmed = text.trim();
  return !NUMBER.test(trimmed) && !(PLAIN.test(trimmed) && DANGLING_OPERATOR.test(trimmed));
}
