import type { EventField } from '../reading/json/event-field';
import type { TraceEvents } from '../reading/json/trace-events';

const MEMBERS = ['ph', 'cat', 'name', 'pid', 'tid', 'ts', 'dur'] as const;

/** The keys in `args`, in each spelling that Kineto has had. */
const ARGUMENTS = {
  correlation: ['correlation'],
  device: ['device', 'inDevice'],
  fromDevice: ['fromDevice'],
  toDevice: ['toDevice'],
  stream: ['stream'],
  grid: ['grid'],
  block: ['block'],
  sharedBytes: ['shared memory'],
  registers: ['registers per thread'],
  bytes: ['bytes'],
  kind: ['kind'],
  graph: ['graph id'],
  shapes: ['Input Dims', 'Input dims'],
  types: ['Input type'],
  collective: ['Collective name'],
  inElements: ['In msg nelems', 'In msg size'],
  outElements: ['Out msg nelems', 'Out msg size'],
  dtype: ['dtype'],
  group: ['Process Group Name'],
  groupSize: ['Group size'],
  groupRanks: ['Process Group Ranks'],
  /** Of a metadata event. */
  label: ['name'],
} as const;

/** What is read of each event. */
export type Fields = Readonly<Record<(typeof MEMBERS)[number] | keyof typeof ARGUMENTS, EventField>>;

export function fieldsOf(events: TraceEvents): Fields {
  return Object.fromEntries([
    ...MEMBERS.map((key) => [key, events.member(key)]),
    ...Object.entries(ARGUMENTS).map(([name, keys]) => [name, events.argument(...keys)]),
  ]);
}

/** Of a process, thread or stream, or 0. Old versions write `stream 7`, and a thread's handle with a sign. */
export function idIn(field: EventField): number {
  const id = field.number();
  return Number.isSafeInteger(id) ? Math.abs(id) : Number(/\d{1,15}/.exec(field.text())?.[0] ?? 0);
}

const REMEMBERED_TEXTS = 8192;

/** Remembers what `compute` made of the latest texts. A trace repeats few, but may have any number. */
export function byText<T>(compute: (text: string) => T): (field: EventField) => T {
  const known = new Map<string, T>();
  return (field) => {
    const text = field.text();
    let value = known.get(text);
    if (value === undefined) {
      if (known.size === REMEMBERED_TEXTS) known.clear();
      value = compute(text);
      known.set(text, value);
    }
    return value;
  };
}
