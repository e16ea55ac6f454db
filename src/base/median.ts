/** Of an even number of values, the mean of the two in the middle. */
export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Of an even number of values, the larger of the two in the middle. So it is always one of them. */
export const upperMedian = (values: ArrayLike<number>): number =>
  Float64Array.from(values).sort()[values.length >> 1];
