import { NameTable } from '../../../store/names';

/** The names of one process, and the tracer's text ids that stand for them. A null or lost text is empty. */
export class JournalNames extends NameTable {
  private readonly byTextId: number[] = [0];

  defineText(id: number, text: string): void {
    this.byTextId[id] = this.intern(text);
  }

  ofText(id: number): number {
    return this.byTextId[id] ?? 0;
  }
}
