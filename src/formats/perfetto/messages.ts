// The messages of schemas/perfetto.proto that are rare enough to be built from parts. Events are laid directly.
import type { Process } from '../../model/trace';
import { field, join } from './wire';

const BOOTTIME_CLOCK = 6;
const SEQUENCE_CLOCK = 64;
const STATE_CLEARED = 1;
const UNIT_SIZE_BYTES = 3;

const Packet = { ClockSnapshot: 6, SequenceId: 10, InternedData: 12, Flags: 13, Defaults: 59, Track: 60 };
const Clock = { Id: 1, Timestamp: 2, IsIncremental: 3 };
const Defaults = { TrackEvent: 11, ClockId: 58 };
const Interned = { Categories: 1, AnnotationNames: 3, AnnotationTexts: 29 };
const InternedName = { Id: 1, Name: 2 };
const Track = { Uuid: 1, Name: 2, Process: 3, Thread: 4, Parent: 5, Counter: 8, Description: 14 };
const ProcessField = { Pid: 1, CommandLine: 2, Name: 6 };
const Thread = { Pid: 1, Tid: 2, Name: 5 };
const Counter = { Categories: 2, Unit: 3, Multiplier: 4 };
const Event = { Categories: 3, Annotations: 4 };
const Annotation = { NameId: 1, Number: 3, Text: 6 };
const TRACE_PACKET = 1;
const SNAPSHOT_CLOCKS = 1;
const DEFAULT_TRACK_UUID = 11;

const message = (number: number, ...fields: Uint8Array[]): Uint8Array => field(number, join(fields));

type Ids = Readonly<Record<string, number>>;
type Entry = readonly [id: number, text: string];

const interned = (number: number, id: number, text: string): Uint8Array =>
  message(number, field(InternedName.Id, id), field(InternedName.Name, text));

/** The interned names that every sequence starts with. */
export function vocabulary(categories: Ids, annotationNames: Ids): Uint8Array {
  const all = (number: number, ids: Ids): Uint8Array[] =>
    Object.entries(ids).map(([name, id]) => interned(number, id, name));
  return message(
    Packet.InternedData,
    ...all(Interned.Categories, categories),
    ...all(Interned.AnnotationNames, annotationNames),
  );
}

/** Interns the text of an annotation on a sequence, and its name. */
export function annotationTextPacket(
  sequence: number,
  [nameId, name]: Entry,
  [textId, text]: Entry,
): Uint8Array {
  const entries = [
    interned(Interned.AnnotationNames, nameId, name),
    interned(Interned.AnnotationTexts, textId, text),
  ];
  return message(TRACE_PACKET, field(Packet.SequenceId, sequence), message(Packet.InternedData, ...entries));
}

/** Opens the sequence of track `id`, whose times count on from `timestamp`. */
export function sequencePacket(id: number, timestamp: bigint, names: Uint8Array): Uint8Array {
  const clock = (clockId: number, isIncremental?: 1): Uint8Array =>
    message(
      SNAPSHOT_CLOCKS,
      field(Clock.Id, clockId),
      field(Clock.Timestamp, timestamp),
      field(Clock.IsIncremental, isIncremental),
    );
  return message(
    TRACE_PACKET,
    message(Packet.ClockSnapshot, clock(BOOTTIME_CLOCK), clock(SEQUENCE_CLOCK, 1)),
    field(Packet.SequenceId, id),
    names,
    field(Packet.Flags, STATE_CLEARED),
    message(
      Packet.Defaults,
      message(Defaults.TrackEvent, field(DEFAULT_TRACK_UUID, id)),
      field(Defaults.ClockId, SEQUENCE_CLOCK),
    ),
  );
}

export interface TrackDescriptor {
  readonly name: string;
  readonly description?: string;
  readonly process?: Pick<Process, 'pid' | 'command'>;
  /** For a process's main thread. */
  readonly thread?: { readonly pid: number; readonly name: string };
  /** For a track that counts bytes. */
  readonly counter?: { readonly category: string; readonly unitBytes: number };
}

export function trackPacket(id: number, descriptor: TrackDescriptor, parent?: number): Uint8Array {
  const { name, description, process, thread, counter } = descriptor;
  const fields = [
    field(Track.Uuid, id),
    field(Track.Name, name),
    process &&
      message(
        Track.Process,
        field(ProcessField.Pid, process.pid),
        join(process.command.map((word) => field(ProcessField.CommandLine, word))),
        field(ProcessField.Name, name),
      ),
    thread &&
      message(
        Track.Thread,
        field(Thread.Pid, thread.pid),
        field(Thread.Tid, thread.pid),
        field(Thread.Name, thread.name),
      ),
    field(Track.Parent, parent),
    counter &&
      message(
        Track.Counter,
        field(Counter.Categories, counter.category),
        field(Counter.Unit, UNIT_SIZE_BYTES),
        field(Counter.Multiplier, counter.unitBytes),
      ),
    field(Track.Description, description),
  ].filter((bytes) => bytes !== undefined);
  return message(TRACE_PACKET, field(Packet.SequenceId, id), message(Packet.Track, ...fields));
}

/** Fields to lay inside a `TrackEvent`. */
export function eventFields(
  category: number | undefined,
  annotations: [id: number, value: string | number][],
): Uint8Array {
  const encoded = annotations.map(([id, value]) =>
    message(
      Event.Annotations,
      field(Annotation.NameId, id),
      field(typeof value === 'string' ? Annotation.Text : Annotation.Number, value),
    ),
  );
  return join([field(Event.Categories, category), ...encoded]);
}
