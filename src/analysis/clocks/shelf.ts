import { ScratchFile } from '../../base/files/scratch-file';

export interface Shelved {
  readonly offset: number;
  readonly rows: number;
  readonly width: number;
}

/** Small tables that wait on disk, since a job's exchanges do not fit in memory. */
export class Shelf {
  private readonly file: ScratchFile;
  private cells = new Float64Array(0);

  constructor(tmpFolder: string) {
    this.file = new ScratchFile(tmpFolder);
  }

  /** `cells` has one column after another. */
  put(cells: Float64Array, width: number): Shelved {
    return { offset: this.file.write(cells), rows: cells.length / width, width };
  }

  /** The columns last until the next call. */
  get({ offset, rows, width }: Shelved): Float64Array[] {
    if (this.cells.length < rows * width) this.cells = new Float64Array(rows * width);
    this.file.read(this.cells.subarray(0, rows * width), offset);
    return Array.from({ length: width }, (_, i) => this.cells.subarray(i * rows, (i + 1) * rows));
  }

  close(): void {
    this.file.close();
  }
}

/** The rows below `length` for each key, but for NaN. */
export function rowsBy(length: number, keyOf: (row: number) => number): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (let row = 0; row < length; row++) {
    const key = keyOf(row);
    if (Number.isNaN(key)) continue;
    const rows = groups.get(key | 0);
    if (rows) rows.push(row);
    else groups.set(key | 0, [row]);
  }
  return groups;
}
