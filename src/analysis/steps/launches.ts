// All the kernels and copies of a process, read once and kept on disk in the few columns that steps need.
import { ScratchFile } from '../../base/files/scratch-file';
import { BATCH_ROWS, type Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { type Columns, Sorter } from '../../store/sorter';

/** The symbol of copies and of the runtime's own kernels, which come and go with sizes and releases. */
export const NO_SYMBOL = 0;
const RUNTIME_KERNEL = '__amd_rocclr_';
/** Any further names share the last symbol. */
export const MOST_SYMBOLS = 0x3fff;
const SAMPLES = 4096;

/** A launch's tag has its symbol, its GPU, whether it begins a graph, and a hash of its grid. */
export const symbolIn = (tag: number): number => tag & MOST_SYMBOLS;
export const gpuIn = (tag: number): number => (tag >> 14) & 63;
export const beginsGraph = (tag: number): boolean => (tag & (1 << 20)) !== 0;
export const withoutGraph = (tag: number): number => tag & ~(1 << 20);
export const gridIn = (tag: number): number => tag >> 21;

export type LaunchBlock = Columns<'launch' | 'start' | 'end' | 'tag'>;

export class Launches {
  /** By symbol: a small number for each kernel's name. */
  readonly names: string[] = [''];
  /** Kernels with a symbol, by `gpuIn`. */
  readonly kernelsOn = new Float64Array(64);
  count = 0;
  hasSeveralGrids = false;
  /** The launch times of an even sample of the work. */
  readonly sample: number[] = [];
  private readonly file: ScratchFile;
  private readonly lengths: number[] = [];
  private readonly cells = new Float64Array(4 * BATCH_ROWS);
  private readonly block = this.blockIn(this.cells);
  /** By index into `Process.names`, the symbol plus one. */
  private readonly symbols: Uint16Array;
  private readonly grids = new Int16Array(MOST_SYMBOLS + 1).fill(-1);
  private readonly stride: number;
  private isInOrder = true;
  private lastLaunch = Number.NEGATIVE_INFINITY;
  private lastCall = 0;
  /** The first start of any work whose launch is known. */
  private knownFrom = Number.POSITIVE_INFINITY;

  constructor(
    private readonly process: Process,
    private readonly tmpFolder: string,
  ) {
    this.file = new ScratchFile(tmpFolder);
    this.symbols = new Uint16Array(process.names.length);
    const { counts } = process;
    this.stride = ((counts.get('KERNEL_DISPATCH') ?? 0) + (counts.get('MEMORY_COPY') ?? 0)) / SAMPLES;
  }

  /** Call this after the last `add`. */
  finish(): void {
    this.flush();
    this.sample.sort((a, b) => a - b);
  }

  /** Where a launch is unknown, the start stands in. Work that was launched before the trace has a negative time. */
  launchOf(enqueued: number, start: number): number {
    if (!Number.isNaN(enqueued)) return enqueued;
    const isEarlier = start < this.knownFrom && this.knownFrom < Number.POSITIVE_INFINITY;
    return isEarlier ? start - (this.process.endNs + 1) : start;
  }

  /** Each launch has its time by `launchOf`. */
  *inAnyOrder(): Generator<LaunchBlock> {
    const { block, cells } = this;
    for (const [index, length] of this.lengths.entries()) {
      this.file.read(cells, index * cells.byteLength);
      block.length = length;
      this.fillInLaunches(block);
      yield block;
    }
  }

  /** The launches that have a symbol, in the order of launch. */
  inOrder(): Iterable<LaunchBlock> {
    if (this.isInOrder) return this.inAnyOrder();
    const sorter = new Sorter({ by: ['launch'], keep: ['start', 'end', 'tag'] }, this.tmpFolder);
    for (const block of this.inAnyOrder()) sorter.add(block);
    this.lengths.length = this.block.length = 0;
    for (const sorted of sorter.sorted()) {
      for (const column of ['launch', 'start', 'end', 'tag'] as const)
        this.block[column].set(sorted[column].subarray(0, sorted.length));
      this.block.length = sorted.length;
      this.flush();
    }
    this.isInOrder = true;
    return this.inAnyOrder();
  }

  close(): void {
    this.file.close();
  }

  add(batch: Batch<'copies'> | Batch<'dispatches'>): void {
    const kernels = 'gridX' in batch ? batch : undefined;
    const { length, enqueued, start, end } = batch;
    const { block, sample, stride } = this;
    for (let row = 0; row < length; row++) {
      const tag = kernels ? this.tagOf(kernels, row) : NO_SYMBOL;
      const isKnown = enqueued[row] >= 0;
      const launch = isKnown ? enqueued[row] : start[row];
      if (isKnown && start[row] < this.knownFrom) this.knownFrom = start[row];
      if (tag !== NO_SYMBOL) {
        if (launch < this.lastLaunch) this.isInOrder = false;
        this.lastLaunch = launch;
      }
      // The stride varies, so that the sample does not always fall on the same place in a loop.
      if (this.count++ >= (sample.length + ((sample.length * 0.618) % 1)) * stride) sample.push(launch);
      block.launch[block.length] = enqueued[row];
      block.start[block.length] = start[row];
      block.end[block.length] = end[row];
      block.tag[block.length] = tag;
      if (++block.length === BATCH_ROWS) this.flush();
    }
  }

  /** Reads and adds all the process's work, for a caller that has no other use for it. */
  addAll(): void {
    for (const batch of this.process.read('dispatches')) this.add(batch);
    for (const batch of this.process.read('copies')) this.add(batch);
  }

  private fillInLaunches({ length, launch, start }: LaunchBlock): void {
    for (let row = 0; row < length; row++) launch[row] = this.launchOf(launch[row], start[row]);
  }

  private tagOf(batch: Batch<'dispatches'>, row: number): number {
    const name = batch.name[row] | 0;
    this.symbols[name] ||= 1 + this.newSymbol(this.process.names.at(name));
    const symbol = this.symbols[name] - 1;
    if (symbol === NO_SYMBOL) return NO_SYMBOL;
    const gpu = batch.agent[row] & 63;
    const call = batch.correlation[row];
    const begins = batch.graph[row] > 0 && call !== this.lastCall;
    const size = (batch.gridX[row] | 0) ^ (batch.gridY[row] << 11) ^ (batch.gridZ[row] << 22);
    const grid = Math.imul(size, 0x9e3779b1) >>> 23;
    if (this.grids[symbol] >= 0 && this.grids[symbol] !== grid) this.hasSeveralGrids = true;
    this.grids[symbol] = grid;
    this.lastCall = call;
    this.kernelsOn[gpu]++;
    return symbol | (gpu << 14) | (Number(begins) << 20) | (grid << 21);
  }

  private newSymbol(name: string): number {
    if (name.startsWith(RUNTIME_KERNEL)) return NO_SYMBOL;
    return this.names.length > MOST_SYMBOLS ? MOST_SYMBOLS : this.names.push(name) - 1;
  }

  private flush(): void {
    if (this.block.length === 0) return;
    this.file.write(this.cells, this.lengths.length * this.cells.byteLength);
    this.lengths.push(this.block.length);
    this.block.length = 0;
  }

  private blockIn(cells: Float64Array): LaunchBlock {
    const [launch, start, end, tag] = [0, 1, 2, 3].map((i) =>
      cells.subarray(i * BATCH_ROWS, (i + 1) * BATCH_ROWS),
    );
    return { launch, start, end, tag, length: 0 };
  }
}
