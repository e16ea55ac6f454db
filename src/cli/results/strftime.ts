/** C's `strftime`, in local time and the C locale. A conversion that it lacks stays as written. */
export function strftime(format: string, time: Date): string {
  return format.replace(/%([-_0]?)[EO]?(.)/g, (written, flag: string, letter: string) => {
    if (letter in SHORTHANDS) return strftime(SHORTHANDS[letter], time);
    if (letter in TEXTS) return TEXTS[letter](time);
    if (!(letter in NUMBERS)) return written;
    const [value, width, fill = '0'] = NUMBERS[letter](time);
    return String(value).padStart(flag === '-' ? 0 : width, flag === '_' ? ' ' : flag || fill);
  });
}

const DAY_MS = 86_400_000;
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

const SHORTHANDS: Record<string, string> = {
  c: '%a %b %e %T %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%D',
  X: '%T',
};

const TEXTS: Record<string, (time: Date) => string> = {
  '%': () => '%',
  a: (time) => DAYS[time.getDay()].slice(0, 3),
  A: (time) => DAYS[time.getDay()],
  b: (time) => MONTHS[time.getMonth()].slice(0, 3),
  B: (time) => MONTHS[time.getMonth()],
  p: (time) => (time.getHours() < 12 ? 'AM' : 'PM'),
  P: (time) => (time.getHours() < 12 ? 'am' : 'pm'),
  z: (time) => time.toTimeString().slice(12, 17),
  Z: (time) => time.toLocaleTimeString('en-US', { timeZoneName: 'short' }).replace(/.*\s/, ''),
};

const NUMBERS: Record<string, (time: Date) => [value: number, width: number, fill?: string]> = {
  C: (time) => [Math.floor(time.getFullYear() / 100), 2],
  d: (time) => [time.getDate(), 2],
  e: (time) => [time.getDate(), 2, ' '],
  g: (time) => [thursdayOf(time).getFullYear() % 100, 2],
  G: (time) => [thursdayOf(time).getFullYear(), 1],
  H: (time) => [time.getHours(), 2],
  I: (time) => [time.getHours() % 12 || 12, 2],
  j: (time) => [dayOfYear(time), 3],
  k: (time) => [time.getHours(), 2, ' '],
  l: (time) => [time.getHours() % 12 || 12, 2, ' '],
  m: (time) => [time.getMonth() + 1, 2],
  M: (time) => [time.getMinutes(), 2],
  s: (time) => [Math.floor(time.getTime() / 1000), 1],
  S: (time) => [time.getSeconds(), 2],
  u: (time) => [time.getDay() || 7, 1],
  U: (time) => [Math.floor((dayOfYear(time) + 6 - time.getDay()) / 7), 2],
  V: (time) => [Math.ceil(dayOfYear(thursdayOf(time)) / 7), 2],
  w: (time) => [time.getDay(), 1],
  W: (time) => [Math.floor((dayOfYear(time) + 7 - (time.getDay() || 7)) / 7), 2],
  y: (time) => [time.getFullYear() % 100, 2],
  Y: (time) => [time.getFullYear(), 1],
};

function dayOfYear(time: Date): number {
  const year = time.getFullYear();
  return (Date.UTC(year, time.getMonth(), time.getDate()) - Date.UTC(year, 0, 0)) / DAY_MS;
}

/** An ISO week belongs to the year of its Thursday. */
function thursdayOf(time: Date): Date {
  return new Date(time.getFullYear(), time.getMonth(), time.getDate() + 4 - (time.getDay() || 7));
}
