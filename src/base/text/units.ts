// Figures for people to read, to three digits.

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];

function scaled(value: number, step: number, units: readonly string[]): string {
  let [size, unit] = [value, 0];
  for (; Math.abs(size) >= 999.5 && unit < units.length - 1; unit++) size /= step;
  return `${Math.abs(size) >= 100 || unit === 0 ? Math.round(size) : size.toPrecision(3)} ${units[unit]}`;
}

export const timeText = (ns: number): string => scaled(ns, 1000, TIME_UNITS);
export const bytesText = (bytes: number): string => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
export const rateText = (perSecond: number): string =>
  scaled(perSecond, 1000, ['B/s', 'kB/s', 'MB/s', 'GB/s', 'TB/s']);

/** A time without its unit, to stand beside `timeText(otherNs)`: in the same unit, and no finer. */
export function inUnitOf(otherNs: number, ns: number): string {
  const [digits, unit] = timeText(otherNs).split(' ');
  const size = ns / 1000 ** TIME_UNITS.indexOf(unit);
  return size.toFixed(size >= 100 ? 0 : (digits.split('.')[1]?.length ?? 0));
}

export function percentText(share: number): string {
  const percent = 100 * share;
  return `${percent.toFixed(Math.abs(percent) < 9.95 && percent !== 0 ? 1 : 0)}%`;
}
