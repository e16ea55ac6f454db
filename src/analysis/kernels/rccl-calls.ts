// What the arguments of RCCL's calls say of the collectives that they ask for.
import { createHash } from 'node:crypto';
import { type Argument, argumentsOf } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { collectiveNamed } from './collective-names';

/** By `ncclDataType_t`. */
const ELEMENT_BYTES = [1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1];
/** The functions whose count is of one rank's part of the buffer. */
const COUNTS_PARTS = /^nccl(AllGather|ReduceScatter|All[Tt]oAll|Gather|Scatter)$/;

/** NaN is unknown. */
export interface Message {
  /** The size of the larger buffer, as rccl-tests count it. */
  readonly bytes: number;
  readonly ranks: number;
  /** Names the communicator alike on all its ranks. */
  readonly group?: string;
}

export const collectiveOfCall = (name: string): string | undefined =>
  name.startsWith('nccl') ? collectiveNamed(name) : undefined;

export class RcclCalls {
  /** By handle. */
  private readonly ranksOf = new Map<unknown, number>();
  private readonly groupOf = new Map<unknown, string>();
  /**
   * The sizes of all communicators, for calls whose own is unknown: a trace lacks `ncclCommInitAll`'s handles, and a
   * split's size.
   */
  private readonly sizes = new Set<number>();

  constructor(private readonly process: Process) {}

  /** Give it each call, in the order of time: those that make communicators tell the ranks of later ones. */
  read(batch: Batch<'calls'>, row: number): Message {
    const { name } = this.process.operations[batch.operation[row]];
    const all = name.startsWith('ncclGroup') ? [] : argumentsOf(this.process, batch, row);
    const named = (pattern: RegExp): Argument | undefined =>
      all?.find(({ parameter }) => pattern.test(parameter.name));
    const comm = named(/^(new)?comm$/);
    if (/^ncclComm(Init|Split|Shrink|Grow)/.test(name)) {
      const ranks = Number(named(/^(nranks|ndev)$/)?.value);
      this.sizes.add(ranks);
      if (comm?.result) this.ranksOf.set(comm.result, ranks);
      const id = named(/^commId$/)?.value;
      if (comm?.result && id instanceof Uint8Array)
        this.groupOf.set(comm.result, createHash('sha1').update(id).digest('hex'));
    }
    const count = named(/^(send|recv)?count$/);
    if (name === 'ncclCommCount' && count?.result) this.ranksOf.set(comm?.value, Number(count.result));
    if (name === 'ncclCommDestroy' || name === 'ncclCommAbort') {
      this.ranksOf.delete(comm?.value);
      this.groupOf.delete(comm?.value);
    }
    const ranks = this.ranksOf.get(comm?.value) ?? (this.sizes.size === 1 ? [...this.sizes][0] : Number.NaN);
    const bytes = Number(count?.value) * ELEMENT_BYTES[Number(named(/^datatype$/)?.value)];
    return {
      bytes: COUNTS_PARTS.test(name) ? bytes * ranks : bytes,
      ranks,
      group: this.groupOf.get(comm?.value),
    };
  }
}
