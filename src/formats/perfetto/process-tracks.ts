import { basename } from 'node:path';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { Phrase } from '../../base/bytes/phrase';
import { type AgentIndex, agentLabel } from '../../model/agent';
import { titled } from '../../model/given-names';
import type { Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import { hasReadOnlyDomains, type Process } from '../../model/trace';
import { kindId } from '../rocprofv3/kinds';
import { categoryName, encodeAnnotations, Key, putAnnotation, putTime, vocabularyOf } from './annotations';
import { sequencePacket, type TrackDescriptor, trackPacket } from './messages';
import { Track } from './track';
import { Readings } from './wire';

/** Counters rest at 0 for this long before their first event and after their last. */
export const MARGIN_NS = 5000;

/** The tags of `flow_ids` and `terminating_flow_ids`. */
const TAIL = 0x02f9;
const HEAD = 0x0381;
export const ARROW_BYTES = 10;

/** How tracks and annotations spell an agent: `Agent [2]`, `Agent-2`, `GPU`, and its logical node id. */
export type AgentWords = Readonly<Record<'title' | 'id' | 'type' | 'node', string>>;

/** A process's place in its file. */
export interface Placement {
  /** Where its sequence, track and flow ids begin. */
  readonly firstId: number;
  /** Its own, unless another has that. */
  readonly pid: number;
  readonly label?: string;
  readonly basis?: string;
}

/** One process's part of a trace: its tracks, and what all of its slices have. */
export class ProcessTracks {
  readonly firstId: number;
  readonly clock: Readings;
  nextId: number;
  private readonly operations: (Phrase | undefined)[];
  private readonly threadNumbers: ReadonlyMap<number, number>;

  constructor(
    readonly process: Process,
    readonly out: ByteWriter,
    private readonly agentIndex: AgentIndex,
    private readonly placement: Placement,
    readonly tmpFolder: string,
  ) {
    const { pid, originNs, command, threads, operations } = process;
    const { label, basis } = placement;
    this.firstId = placement.firstId;
    this.nextId = this.firstId + 1;
    this.clock = new Readings(originNs);
    this.operations = operations.map(() => undefined);
    const others = threads.filter((thread) => thread !== pid);
    this.threadNumbers = new Map([pid, ...others].map((thread, number) => [thread, number]));
    const program = command[0] || `process ${pid || 'unknown'}`;
    const name = label ? `${label}: ${program}` : program;
    const description = basis && `Clocks: ${basis}`;
    out.bytes(trackPacket(this.firstId, { name, description, process: { pid: placement.pid, command } }));
  }

  /** 0 for the main thread, then by ascending id. */
  threadNumber(thread: number): number | '?' {
    return this.threadNumbers.get(thread) ?? '?';
  }

  agentWords(index: number): AgentWords {
    const agent = this.process.agents[index];
    if (!agent) return { title: 'Agent [?]', id: 'unknown', type: 'UNK', node: '?' };
    const [word, number] = agentLabel(agent, this.agentIndex);
    return {
      title: `${word} [${number}]`,
      id: `${word}-${number}`,
      type: agent.type,
      node: `${agent.logicalId}`,
    };
  }

  /** The title of one of an agent's tracks, with the name that the program gave the agent. */
  agentTitle(title: string, agent: number): string {
    return titled(title, this.process.givenNames?.agents.get(agent));
  }

  /** A child of the process's track. */
  addTrack(descriptor: TrackDescriptor, names: Names = this.process.names): Track {
    const id = this.nextId++;
    const { originNs } = this.process;
    const now = -Math.min(MARGIN_NS, Number(originNs));
    const vocabulary = vocabularyOf(hasReadOnlyDomains(this.process) || this.process.counts.has('MPI_API'));
    this.out.bytes(sequencePacket(id, originNs + BigInt(now), vocabulary));
    this.out.bytes(trackPacket(id, descriptor, this.firstId));
    return new Track(this.out, id, names, now, this.process.stacks);
  }

  describeThread(tid: number): TrackDescriptor {
    const { pid, command } = this.process;
    const given = this.process.givenNames?.threads.get(tid);
    const name = titled(`THREAD ${this.threadNumber(tid)} (${tid})`, given);
    if (tid !== pid) return { name };
    return { name, thread: { pid: this.placement.pid, name: given || basename(command[0] ?? '') } };
  }

  /** Lays a record's category, and its times. A slice's thread and correlation id come next. */
  putCommon(
    view: DataView,
    from: number,
    operation: number,
    starts: Float64Array,
    ends: Float64Array,
    row: number,
  ): number {
    const start = starts[row];
    const end = ends[row];
    let at = (this.operations[operation] ?? this.describe(operation)).put(view, from);
    at = putTime(view, at, Key.begin_ns, this.clock, start);
    at = putTime(view, at, Key.end_ns, this.clock, end);
    return putAnnotation(view, at, Key.delta_ns, end - start);
  }

  putTail(view: DataView, at: number, cause: number, number: number): number {
    return this.putArrow(view, at, TAIL, cause, number);
  }

  putHead(view: DataView, at: number, cause: number, number: number): number {
    return this.putArrow(view, at, HEAD, cause, number);
  }

  /**
   * Slices that share a flow id are drawn as a chain, so each arrow has an id of its own: its cause, its number
   * among that cause's arrows, and the first id of its process.
   */
  private putArrow(view: DataView, at: number, tag: number, cause: number, number: number): number {
    view.setUint16(at, tag, true);
    view.setUint32(at + 2, cause, true);
    view.setUint32(at + 6, (this.firstId << 4) + number + ((cause / 2 ** 32) << 26), true);
    return at + ARROW_BYTES;
  }

  private describe(operation: number): Phrase {
    const phrase = new Phrase(operationFields(this.process.operations[operation]));
    this.operations[operation] = phrase;
    return phrase;
  }
}

function operationFields({ domain, kind, index }: Operation): Uint8Array {
  const operation = domain === 'KERNEL_DISPATCH' ? undefined : index;
  return encodeAnnotations({ kind: kindId(kind), operation }, categoryName(domain));
}
