/** The marks of an axis, `stepNs` apart: all in one unit, and with the digits that tell them apart. */
export function tickTexts(ticks: readonly number[], stepNs: number): string[] {
  const largest = Math.max(1, ...ticks.map(Math.abs));
  const power = Math.min(3, Math.floor(Math.log10(largest) / 3));
  const scale = 1000 ** power;
  const decimals = Number((stepNs / scale).toFixed(9))
    .toFixed(9)
    .replace(/0+$/, '')
    .split('.')[1].length;
  return ticks.map((ns) =>
    ns ? `${(ns / scale).toFixed(decimals)} ${['ns', 'µs', 'ms', 's'][power]}` : '0',
  );
}

/** 1, 2 or 5 times a power of ten, and no less than `leastNs`. */
export function roundStep(leastNs: number): number {
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(leastNs)));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= leastNs) ?? 10);
}
