// A call and its GPU work share a correlation id, and may come in either order. What one tells of the other waits here
// until the file has been read.
import type { Batch } from '../../model/batch';
import { PagedTable } from '../../store/paged-table';
import { launchesGraph, signatureOf } from '../reading/graphs';
import { byText, type Fields } from './fields';

enum Cell {
  Call,
  /** How many kernels, copies and fills have the id, and a sum of their names that tells one graph from another. */
  Work,
  Signature,
  /** On AMD GPUs, older versions give a copy's bytes only with its call. */
  Bytes,
}
const AXES = 3;

export enum Call {
  Absent,
  Plain,
  GraphLaunch,
  /** Its grid counts work-items, where all others count workgroups. */
  LaunchOfItems,
}

export function sortOfCall(name: string): Call {
  if (launchesGraph({ name })) return Call.GraphLaunch;
  return /^hip(Ext|Hcc)ModuleLaunchKernel/.test(name) ? Call.LaunchOfItems : Call.Plain;
}

export const sizesIn = byText((text) => {
  const sizes = text.match(/\d+/g) ?? [];
  return [0, 1, 2].map((axis) => Number(sizes[axis]));
});

export class Launches {
  private readonly table: PagedTable;
  /** By correlation id, a kernel's grid and then its block, if any call has them. */
  private sizes?: PagedTable;
  /** By signature. */
  private readonly graphs = new Map<number, number>();

  constructor(private readonly tmpFolder: string) {
    this.table = new PagedTable(Cell.Bytes + 1, tmpFolder);
  }

  /** False if another call has this id. */
  addCall(id: number, call: Call, { bytes, grid, block }: Fields): boolean {
    const { cells } = this.table;
    const at = this.table.rowOf(id);
    if (cells[at + Cell.Call] !== Call.Absent) return false;
    cells[at + Cell.Call] = call;
    cells[at + Cell.Bytes] = bytes.number();
    if (grid.isPresent) {
      this.sizes ??= new PagedTable(2 * AXES, this.tmpFolder);
      const sizesAt = this.sizes.rowOf(id);
      this.sizes.cells.set(sizesIn(grid), sizesAt);
      this.sizes.cells.set(sizesIn(block), sizesAt + AXES);
    }
    return true;
  }

  /** Returns its place among the work of its call, from 0. */
  addWork(id: number, name: number): number {
    const { cells } = this.table;
    const at = this.table.rowOf(id);
    cells[at + Cell.Signature] += signatureOf(name);
    return cells[at + Cell.Work]++;
  }

  completeKernels(batch: Batch<'dispatches'>): void {
    const { cells } = this.table;
    const grids = [batch.gridX, batch.gridY, batch.gridZ];
    const blocks = [batch.workgroupX, batch.workgroupY, batch.workgroupZ];
    for (let row = 0; row < batch.length; row++) {
      const at = this.placeInGraph(batch, row);
      const ofCall = (cell: number): number =>
        this.sizes?.cells[this.sizes.rowOf(batch.correlation[row]) + cell] || Number.NaN;
      for (let axis = 0; axis < AXES; axis++) {
        const block = blocks[axis][row] || ofCall(AXES + axis);
        const grid = grids[axis][row] || ofCall(axis);
        blocks[axis][row] = block;
        grids[axis][row] = cells[at + Cell.Call] === Call.LaunchOfItems ? grid : grid * block;
      }
    }
  }

  completeCopies(batch: Batch<'copies'>): void {
    const { cells } = this.table;
    for (let row = 0; row < batch.length; row++) {
      const at = this.placeInGraph(batch, row);
      if (Number.isNaN(batch.size[row]) && cells[at + Cell.Work] === 1)
        batch.size[row] = cells[at + Cell.Bytes] || Number.NaN;
    }
  }

  close(): void {
    this.table.close();
    this.sizes?.close();
  }

  /** Where the file names no graph, launches of the same work are of one. Returns where the call's cells are. */
  private placeInGraph(
    { correlation, graph, node }: Batch<'dispatches'> | Batch<'copies'>,
    row: number,
  ): number {
    const { graphs, table } = this;
    const at = table.rowOf(correlation[row]);
    if (!graph[row] && table.cells[at + Cell.Call] === Call.GraphLaunch) {
      const signature = table.cells[at + Cell.Signature];
      graph[row] = graphs.get(signature) ?? graphs.set(signature, graphs.size + 1).size;
    }
    if (!graph[row]) node[row] = 0;
    return at;
  }
}
