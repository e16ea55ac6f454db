import { brief } from '../../base/text/shorten-names';

const LONGEST_NAME = 20_000;
const CUT_NAME = 100;

/** The bytes that a part of the page may take. Names are whole until half of them are spent. */
export class Budget {
  spent = 0;
  hasCut = false;

  constructor(private readonly bytes: number) {}

  get isSpent(): boolean {
    return this.spent >= this.bytes;
  }

  fit(name: string): string {
    const most = this.spent < this.bytes / 2 ? LONGEST_NAME : CUT_NAME;
    // Combining marks take no columns, so the length is bounded too.
    const fitted = brief(name.slice(0, 2 * most), most);
    this.hasCut ||= fitted !== name;
    return fitted;
  }

  spend(written: string): void {
    this.spent += Buffer.byteLength(written);
  }
}
