import { basename } from 'node:path';
import { Lanes, type Overlap } from '../../analysis/lanes';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { Phrase } from '../../base/bytes/phrase';
import { type AgentIndex, agentLabel } from '../../model/agent';
import { titled } from '../../model/given-names';
import type { Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import type { Process } from '../../model/trace';
import type { Columns } from '../../store/sorter';
import { kindId } from '../rocprofv3/kinds';
import { Category, categoryName, encodeAnnotations, Key, putAnnotation, putTime } from './annotations';
import { encodePacket } from './schema';
import { Track } from './track';
import { Readings } from './wire';

/** Counters rest at 0 for this long before their first event and after their last. */
export const MARGIN_NS = 5000;

const BOOTTIME_CLOCK = 6;
const SEQUENCE_CLOCK = 64;
const STATE_CLEARED = 1;

const interned = (ids: Readonly<Record<string, number>>): object[] =>
  Object.entries(ids).map(([name, iid]) => ({ iid, name }));
const VOCABULARY = { eventCategories: interned(Category), debugAnnotationNames: interned(Key) };

/** Tracks of one name: as many as it takes for slices that overlap to keep their times. */
export class TrackGroup {
  private readonly tracks: Track[] = [];
  private readonly lanes: Lanes;

  constructor(
    overlap: Overlap,
    private readonly addTrack: (lane: number) => Track,
  ) {
    this.lanes = new Lanes(overlap, (lane, end) => this.tracks[lane].end(end));
  }

  /** The track on which to begin this slice. Its end is written when it is due. */
  place(start: number, end: number): Track {
    const lane = this.lanes.place(start, end);
    if (lane === this.tracks.length) this.tracks.push(this.addTrack(lane));
    return this.tracks[lane];
  }

  finish(): void {
    this.lanes.finish();
  }
}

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
export class Timeline {
  readonly firstId: number;
  readonly clock: Readings;
  nextId: number;
  private readonly groups: TrackGroup[] = [];
  private readonly operations: (Phrase | undefined)[];
  private readonly threadNumbers: ReadonlyMap<number, number>;

  constructor(
    readonly process: Process,
    readonly out: ByteWriter,
    private readonly agentIndex: AgentIndex,
    private readonly placement: Placement,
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
    const trackDescriptor = {
      uuid: this.firstId,
      name,
      description: basis && `Clocks: ${basis}`,
      process: { pid: placement.pid, cmdline: command, processName: name },
    };
    out.bytes(encodePacket({ trustedPacketSequenceId: this.firstId, trackDescriptor }));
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

  /** A child of the process's track, with these fields of a `TrackDescriptor`. */
  addTrack(descriptor: object, names: Names = this.process.names): Track {
    const id = this.nextId++;
    const { originNs } = this.process;
    const now = -Math.min(MARGIN_NS, Number(originNs));
    const timestamp = `${originNs + BigInt(now)}`;
    const clocks = [
      { clockId: BOOTTIME_CLOCK, timestamp },
      { clockId: SEQUENCE_CLOCK, timestamp, isIncremental: true },
    ];
    const state = {
      sequenceFlags: STATE_CLEARED,
      clockSnapshot: { clocks },
      tracePacketDefaults: { timestampClockId: SEQUENCE_CLOCK, trackEventDefaults: { trackUuid: id } },
      internedData: VOCABULARY,
    };
    const trackDescriptor = { uuid: id, parentUuid: this.firstId, ...descriptor };
    for (const packet of [state, { trackDescriptor }])
      this.out.bytes(encodePacket({ trustedPacketSequenceId: id, ...packet }));
    return new Track(this.out, id, names, now);
  }

  addGroup(name: string, overlap: Overlap, firstLane: object = { name }): TrackGroup {
    const group = new TrackGroup(overlap, (lane) => this.addTrack(lane === 0 ? firstLane : { name }));
    this.groups.push(group);
    return group;
  }

  addThread(tid: number): TrackGroup {
    const { pid, command } = this.process;
    const given = this.process.givenNames?.threads.get(tid);
    const name = titled(`THREAD ${this.threadNumber(tid)} (${tid})`, given);
    if (tid !== pid) return this.addGroup(name, 'nested');
    return this.addGroup(name, 'nested', {
      name,
      thread: {
        pid: this.placement.pid,
        tid: this.placement.pid,
        threadName: given || basename(command[0] ?? ''),
      },
    });
  }

  /** Lays a record's category, and the annotations that every slice has. */
  putCommon(
    view: DataView,
    from: number,
    rows: Columns<'start' | 'end' | 'correlation' | 'operation' | 'thread'>,
    row: number,
  ): number {
    const start = rows.start[row];
    const end = rows.end[row];
    const operation = rows.operation[row] | 0;
    let at = (this.operations[operation] ?? this.describe(operation)).put(view, from);
    at = putTime(view, at, Key.begin_ns, this.clock, start);
    at = putTime(view, at, Key.end_ns, this.clock, end);
    at = putAnnotation(view, at, Key.delta_ns, end - start);
    at = putAnnotation(view, at, Key.tid, rows.thread[row]);
    return putAnnotation(view, at, Key.corr_id, rows.correlation[row]);
  }

  /** Ends every open slice. */
  finish(): void {
    for (const group of this.groups) group.finish();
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
