// What one process exchanged with other ranks. Times count from `Process.originNs`, and NaN is unknown.
import { type Columns, GrowingColumns } from './columns';

const EXCHANGE = [
  /** Index into `Exchanges.communicators`. */
  'communicator',
  /** The start of the call that began it, or of its kernel. */
  'arrival',
  /** When it was seen to be complete. NaN if it never was. */
  'departure',
  /** When the rank began to do nothing but wait for it. That is after `arrival` if the call does not block. */
  'waitStart',
  'thread',
] as const;

const COLLECTIVE = [
  ...EXCHANGE,
  /** Its number among the communicator's collectives. */
  'sequence',
  /** 1 if no rank can leave before all have arrived, as in an all-reduce but not in a broadcast. */
  'holdsAll',
  /** When the host asked for it. Only for a kernel is that before `arrival`. */
  'enqueued',
] as const;

/** `peer` is a rank of the whole job. */
const MESSAGE = [...EXCHANGE, 'peer', 'tag', 'bytes'] as const;

/** `calledNs` is the time inside calls, which in a loop of tests is less than the whole. */
const SPAN = ['start', 'end', 'thread', 'calledNs'] as const;

export type CollectiveRows = Columns<(typeof COLLECTIVE)[number]>;
export type MessageRows = Columns<(typeof MESSAGE)[number]>;
export type SpanRows = Columns<(typeof SPAN)[number]>;

export interface Communicator {
  /** The same on all its ranks. */
  readonly key: string;
  /** RCCL's collectives are kernels, and have the GPU's times. */
  readonly library: 'MPI' | 'RCCL';
  /** Its number of ranks. */
  readonly size: number;
  /** The trace does not name it, so the key is a guess: other communicators may have it too. */
  readonly isGuessed: boolean;
}

/**
 * Plain data, which can be sent to another thread. Each table is in the order of its arrivals or starts.
 *
 * MPI's sequences are the tracer's own count. RCCL's count the kernels in the trace, so they agree between ranks only
 * if all were traced over the same collectives.
 */
export interface Exchanges {
  readonly communicators: readonly Communicator[];
  readonly collectives: CollectiveRows;
  /** MPI's. Between two ranks, the nth send with a communicator and tag belongs to the nth such receive. */
  readonly sends: MessageRows;
  readonly receives: MessageRows;
  /** When a thread was in MPI: a call, or a loop of tests that ends in success, with the time between them. */
  readonly inMpi: SpanRows;
}

export class ExchangeTables {
  readonly collectives = new GrowingColumns(COLLECTIVE);
  readonly sends = new GrowingColumns(MESSAGE);
  readonly receives = new GrowingColumns(MESSAGE);
  readonly inMpi = new GrowingColumns(SPAN);
  private readonly communicators: Communicator[] = [];

  /** Returns its index. */
  addCommunicator(communicator: Communicator): number {
    return this.communicators.push(communicator) - 1;
  }

  finish(): Exchanges {
    return {
      communicators: this.communicators,
      collectives: this.collectives.sortedBy('arrival'),
      sends: this.sends.sortedBy('arrival'),
      receives: this.receives.sortedBy('arrival'),
      inMpi: this.inMpi.sortedBy('start'),
    };
  }
}
