/** Gives each name its index in `Process.names`. */
export class NameList {
  /** Index 0 is the empty name. */
  readonly list: string[] = [''];
  private readonly indexes = new Map([['', 0]]);

  intern(name: string): number {
    return this.indexes.get(name) ?? this.add(name);
  }

  private add(name: string): number {
    // A copy, as a slice of a string keeps all of that string alive.
    const own = Buffer.from(name).toString();
    const index = this.indexes.get(own) ?? this.list.push(own) - 1;
    this.indexes.set(own, index);
    return index;
  }
}
