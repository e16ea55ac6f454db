// Columns that are kept for long and seldom read wait on disk, and come back when they are asked for.
import { ScratchFile } from '../base/files/scratch-file';

const READY_BYTES = 4 << 20;

const abandoned = new FinalizationRegistry((file: ScratchFile) => file.close());

interface Slot {
  readonly offset: number;
  readonly length: number;
  values?: Float64Array;
}

/** Its file lasts as long as anything that it holds. */
export class Shelf {
  private readonly file: ScratchFile;
  private ready: Slot[] = [];
  private readyBytes = 0;

  constructor(tmpFolder: string) {
    this.file = new ScratchFile(tmpFolder);
    abandoned.register(this, this.file);
  }

  /** Turns each member of `holder` that is a `Float64Array` into a getter. Its values must not be changed any more. */
  takeColumnsOf(holder: object): void {
    for (const [key, column] of Object.entries(holder))
      if (column instanceof Float64Array) Object.defineProperty(holder, key, { get: this.getterOf(column) });
  }

  private getterOf(column: Float64Array): () => Float64Array {
    const slot: Slot = { offset: this.file.write(column), length: column.length };
    return () => slot.values ?? this.fetch(slot);
  }

  private fetch(slot: Slot): Float64Array {
    // Keeps at least 16 columns of this length, since a loop over one long phase reads several by turns.
    if (this.readyBytes > Math.max(READY_BYTES, 128 * slot.length)) {
      for (const it of this.ready) it.values = undefined;
      [this.ready, this.readyBytes] = [[], 0];
    }
    slot.values = new Float64Array(slot.length);
    this.file.read(slot.values, slot.offset);
    this.ready.push(slot);
    this.readyBytes += slot.values.byteLength;
    return slot.values;
  }
}
