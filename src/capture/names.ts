/** The names of one process, and the tracer's text ids that stand for them. */
export class Names {
  /** Index 0 is the empty name, which a null or lost text gets. */
  readonly list: string[] = [''];
  private readonly indexes = new Map([['', 0]]);
  private readonly byTextId: number[] = [0];

  intern(name: string): number {
    let index = this.indexes.get(name);
    if (index === undefined) {
      index = this.list.push(name) - 1;
      this.indexes.set(name, index);
    }
    return index;
  }

  defineText(id: number, text: string): void {
    this.byTextId[id] = this.intern(text);
  }

  ofText(id: number): number {
    return this.byTextId[id] ?? 0;
  }
}
