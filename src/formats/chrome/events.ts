import type { ByteWriter } from '../../base/bytes/byte-writer';
import { NUMBER_BYTES, putInteger, TimestampPrinter } from '../../base/bytes/decimal';
import { Phrase, PhraseCache } from '../../base/bytes/phrase';
import { Memo } from '../../base/memo';
import { DOMAIN_ROWS, DOMAINS, TABLE_OF_DOMAIN } from '../../model/domains';
import { titled } from '../../model/given-names';
import type { Domain } from '../../model/operation';
import { isApiCall } from '../../model/operation';
import type { Process } from '../../model/trace';
import { REGISTRY } from '../registry';

/** The timeline's "processes" are domains, and GPUs: GPU `n` is this plus `n`. */
export const FIRST_GPU_PID = 6;
const FIRST_FURTHER_PID = 1000;

const LEGACY_PIDS = REGISTRY.chrome.draws;
const FURTHER = DOMAINS.filter((domain) => TABLE_OF_DOMAIN[domain] === 'calls' && !(domain in LEGACY_PIDS));
const PIDS = { ...LEGACY_PIDS, ...Object.fromEntries(FURTHER.map((it, i) => [it, FIRST_FURTHER_PID + i])) };
export const LABELS = new Map(DOMAINS.filter((domain) => domain in PIDS).map((it) => [it, labelOf(it)]));
const LABEL_OF_PID = new Map([...LABELS].map(([domain, label]) => [pidOf(domain), label]));

function labelOf(domain: Domain): string {
  const { title } = DOMAIN_ROWS[domain];
  if (domain === 'MEMORY_COPY') return 'COPY';
  return isApiCall({ domain }) ? `CPU ${title} API` : title;
}

export function pidOf(domain: Domain): number {
  return PIDS[domain] ?? FIRST_GPU_PID;
}

const DURATION = new Phrase('","dur":"');
const END_NS = new Phrase('","EndNs":"');
const DURATION_NS = new Phrase('","DurationNs":"');
const [TAIL, HEAD] = ['s', 't'].map(
  (phase) => new Phrase(`,\n{"ph":"${phase}","cat":"DataFlow","name":"dep","id":`),
);
const QUOTE = 0x22;
const BRACE = 0x7d;
const TWO_BRACES = 0x7d7d;
/** For an event's numbers, and the short phrases between them. */
const EVENT_BYTES = 256 + 6 * NUMBER_BYTES;

const inMicroseconds = (ns: number): number => Math.floor(ns / 1000);

/** Where slices are drawn. */
interface Place {
  readonly pid: number;
  /** Its members, up to the value of `ts`. */
  readonly members: Phrase;
  isUsed: boolean;
}

type Spans = Readonly<Record<'start' | 'end' | 'name' | 'thread', Float64Array>>;

/** Gives all batches one shape, so that V8 compiles `beginSlice` once. */
export const spansOf = ({ start, end, name, thread }: Spans): Spans => ({ start, end, name, thread });

/** The events of a Chrome trace, as legacy rocprof spells them. */
export class Events {
  private readonly places = new Memo<Place>((pid, tid) => ({
    pid,
    members: new Phrase(`,"pid":${pid},"tid":${tid},"ts":`),
    isUsed: false,
  }));
  private readonly labelled = new Set<number>();
  private readonly openings: PhraseCache;
  private readonly argsOpenings: PhraseCache;
  private readonly threads: Memo<Phrase>;
  private readonly nanoseconds: TimestampPrinter;
  private readonly microseconds: TimestampPrinter;
  /** The nanoseconds of the origin that make no whole microsecond. */
  private readonly remainderNs: number;
  private arrows = 0;

  constructor(
    readonly out: ByteWriter,
    private readonly process: Process,
  ) {
    const { names, pid, originNs } = process;
    const quoted = (name: number): string => JSON.stringify(names.at(name));
    this.openings = new PhraseCache((name) => `,\n{"ph":"X","name":${quoted(name)}`);
    this.argsOpenings = new PhraseCache((name) => `","args":{"Name":${quoted(name)},"BeginNs":"`);
    this.threads = new Memo((thread) => new Phrase(`","pid":"${pid}","tid":"${thread}"`));
    this.nanoseconds = new TimestampPrinter(originNs);
    this.microseconds = new TimestampPrinter(originNs / 1000n);
    this.remainderNs = Number(originNs % 1000n);
    out.text('{"traceEvents":[{}');
  }

  /** The number by which the other methods know a place. */
  placeOf(pid: number, tid: number): number {
    return this.places.indexOf(pid, tid);
  }

  /** Leaves the slice's `args` open for more members, each after a comma. */
  beginSlice(placeNumber: number, rows: Spans, row: number): void {
    const { out, nanoseconds, remainderNs } = this;
    const place = this.places.values[placeNumber];
    if (!place.isUsed) this.use(place);
    const start = rows.start[row];
    const end = rows.end[row];
    const opening = this.openings.get(rows.name[row] | 0);
    let at = out.reserve(2 * opening.length + EVENT_BYTES);
    const { view } = out;
    at = place.members.put(view, opening.put(view, at));
    view.setUint8(at, QUOTE);
    // Both ends are rounded, and not the length, so that what was nested stays so.
    const startUs = inMicroseconds(remainderNs + start);
    at = this.microseconds.put(view, at + 1, startUs);
    at = putInteger(view, DURATION.put(view, at), inMicroseconds(remainderNs + end) - startUs || 1);
    at = nanoseconds.put(view, this.argsOpenings.get(rows.name[row] | 0).put(view, at), start);
    at = nanoseconds.put(view, END_NS.put(view, at), end);
    at = putInteger(view, DURATION_NS.put(view, at), end - start);
    out.commit(this.threads.get(rows.thread[row]).put(view, at));
  }

  /** `opening` is the member up to the quote before its value. An unknown value is left out. */
  numberMember(opening: Phrase, value: number): void {
    if (Number.isNaN(value)) return;
    const { out } = this;
    const from = out.reserve(EVENT_BYTES);
    const at = putInteger(out.view, opening.put(out.view, from), value);
    out.view.setUint8(at, QUOTE);
    out.commit(at + 1);
  }

  endSlice(): void {
    const { out } = this;
    const at = out.reserve(2);
    out.view.setUint16(at, TWO_BRACES);
    out.commit(at + 2);
  }

  arrow(fromPlace: number, fromTime: number, toPlace: number, toTime: number): void {
    this.arrowEnd(TAIL, fromPlace, fromTime);
    this.arrowEnd(HEAD, toPlace, toTime);
    this.arrows++;
  }

  nameThread(pid: number, tid: number, name: string): void {
    this.metadata(`"thread_name","pid":${pid},"tid":${tid}`, name);
  }

  finish(): void {
    const hostPids = [...this.labelled].filter(
      (pid) => LABEL_OF_PID.has(pid) && pid !== pidOf('MEMORY_COPY'),
    );
    for (const [tid, name] of this.process.givenNames?.threads ?? []) {
      for (const pid of hostPids) this.nameThread(pid, tid, titled(`Thread ${tid}`, name));
    }
    const { hostname, pid, command } = this.process;
    this.out.text(`\n],"otherData":${JSON.stringify({ hostname, pid, command: command.join(' ') })}}\n`);
  }

  private arrowEnd(opening: Phrase, place: number, time: number): void {
    const { out } = this;
    let at = out.reserve(EVENT_BYTES);
    const { view } = out;
    at = putInteger(view, opening.put(view, at), this.arrows);
    at = this.microseconds.put(
      view,
      this.places.values[place].members.put(view, at),
      inMicroseconds(this.remainderNs + time),
    );
    view.setUint8(at, BRACE);
    out.commit(at + 1);
  }

  /** A "process" is labelled before its first slice. */
  private use(place: Place): void {
    const { pid } = place;
    place.isUsed = true;
    if (this.labelled.has(pid)) return;
    const { agents, givenNames } = this.process;
    const gpu = pid - FIRST_GPU_PID;
    const agent = agents.findIndex(({ type, typeIndex }) => type === 'GPU' && typeIndex === gpu);
    const name = LABEL_OF_PID.get(pid) ?? titled(`GPU${gpu}`, givenNames?.agents.get(agent));
    this.metadata(`"process_name","pid":${pid}`, name);
    this.labelled.add(pid);
  }

  private metadata(members: string, name: string): void {
    this.out.text(`,\n{"ph":"M","name":${members},"args":${JSON.stringify({ name })}}`);
  }
}
