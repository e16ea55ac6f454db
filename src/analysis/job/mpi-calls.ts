// What each of MPI's functions does for an exchange, and where its values lie.
import { type ArgumentPlace, argumentLayout, argumentPlace } from '../../model/arguments';
import type { Operation } from '../../model/operation';

export enum Role {
  Other,
  Collective,
  Send,
  Receive,
  SendReceive,
  Wait,
  /** A test or a probe, which programs call in loops. */
  Poll,
  /** The row that a wait or test leaves for each request. */
  Completion,
}

const ROLES: readonly (readonly [RegExp, Role])[] = [
  [/^request_completed$/, Role.Completion],
  [/^MPI_Wait/, Role.Wait],
  [/^MPI_(Test(all|any|some)?|I?m?probe)$/i, Role.Poll],
  [/^MPI_I?sendrecv/i, Role.SendReceive],
  [/^(MPI_I?[bsr]?send|send_started)$/i, Role.Send],
  [/^(MPI_I?m?recv|receive_started)$/i, Role.Receive],
];

/**
 * The collectives that no rank can leave before all have arrived. Each rank's result needs every other rank's part. The
 * `v` and `w` forms may leave ranks out, with a count of 0.
 */
const HOLDS_ALL = /^MPI_I?(barrier|allreduce|allgather|alltoall|reduce_scatter_block)$/i;

const VALUES = [
  ...['comm', 'comm_size', 'sequence', 'peer', 'tag', 'bytes', 'request'],
  ...['source', 'receive_tag', 'received_bytes'],
] as const;

export interface MpiCall extends Readonly<Record<(typeof VALUES)[number], ArgumentPlace>> {
  readonly role: Role;
  /** False for the rows that tell what a call did to each of its requests. */
  readonly isCall: boolean;
  readonly holdsAll: boolean;
  readonly argumentsSize: number;
}

export function mpiCallOf(operation: Operation): MpiCall {
  const { name } = operation;
  const { size } = argumentLayout(operation);
  const places = Object.fromEntries(
    VALUES.map((value) => [value, argumentPlace(operation, value)]),
  ) as Record<(typeof VALUES)[number], ArgumentPlace>;
  const named = ROLES.find(([pattern]) => pattern.test(name))?.[1];
  const role = named ?? (places.sequence.bytes > 0 ? Role.Collective : Role.Other);
  return {
    role,
    isCall: name.startsWith('MPI_'),
    holdsAll: HOLDS_ALL.test(name),
    argumentsSize: size,
    ...places,
  };
}
