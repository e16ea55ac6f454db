/** The rows below `length` for each key, but for NaN. */
export function rowsBy(length: number, keyOf: (row: number) => number): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (let row = 0; row < length; row++) {
    const key = keyOf(row);
    if (Number.isNaN(key)) continue;
    const rows = groups.get(key | 0);
    if (rows) rows.push(row);
    else groups.set(key | 0, [row]);
  }
  return groups;
}

/** The values of `column` in these rows, each with `plus` added. */
export function picked(column: Float64Array, rows: readonly number[], plus: number): Float64Array {
  const values = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) values[i] = column[rows[i]] + plus;
  return values;
}
