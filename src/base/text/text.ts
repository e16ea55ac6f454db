import { isUtf8 } from 'node:buffer';

/** Decodes a program's bytes without loss: those that are not UTF-8 are spelled `\xNN`. */
export function decodeText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes[at];
    const character = bytes.subarray(at, at + (lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4));
    const valid = isUtf8(character);
    text += valid ? character.toString() : `\\x${lead.toString(16)}`;
    at += valid ? character.length : 1;
  }
  return text;
}

/** Spells out control characters, so that a terminal shows them and does not obey them. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** "12,345". Not `toLocaleString`, whose first use loads ICU for 10 ms. */
export function grouped(count: number): string {
  return String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');
}

/** "1 record", "12,345 records" */
export function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** In the units of `--max-capture-size`. */
export function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))}${'BKMGT'[power]}`;
}

export const capitalised = (text: string): string => text[0].toUpperCase() + text.slice(1);
