/** One line of the doctor's report. The text of a fault says what to do about it. */
export interface Finding {
  readonly ok: boolean;
  readonly text: string;
}

export const good = (text: string): Finding => ({ ok: true, text });
export const fault = (text: string): Finding => ({ ok: false, text });
