/** Makes the value for a pair of numbers when it is first asked for. NaN is a key like any other. */
export class Memo<T> {
  private readonly known = new Map<number, Map<number, T>>();
  // Neighbouring records mostly ask for the same.
  private lastFirst = Number.NaN;
  private lastSecond = Number.NaN;
  private last?: T;

  constructor(private readonly make: (first: number, second: number) => T) {}

  get(first: number, second = 0): T {
    if (first !== this.lastFirst || second !== this.lastSecond) this.find(first, second);
    return this.last as T;
  }

  values(): T[] {
    return [...this.known.values()].flatMap((inner) => [...inner.values()]);
  }

  private find(first: number, second: number): void {
    this.last = this.known.get(first)?.get(second) ?? this.add(first, second);
    this.lastFirst = first;
    this.lastSecond = second;
  }

  private add(first: number, second: number): T {
    const value = this.make(first, second);
    this.known.set(first, (this.known.get(first) ?? new Map<number, T>()).set(second, value));
    return value;
  }
}
