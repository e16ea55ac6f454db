import type { ByteWriter } from '../../base/bytes/byte-writer';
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
const LABELS = new Map(DOMAINS.filter((domain) => domain in PIDS).map((it) => [pidOf(it), labelOf(it)]));

function labelOf(domain: Domain): string {
  const { title } = DOMAIN_ROWS[domain];
  if (domain === 'MEMORY_COPY') return 'COPY';
  return isApiCall({ domain }) ? `CPU ${title} API` : title;
}

export function pidOf(domain: Domain): number {
  return PIDS[domain] ?? FIRST_GPU_PID;
}

/** Where a slice is drawn. */
export interface Place {
  readonly pid: number;
  readonly tid: number;
}

/** A slice's place, and its start. */
export interface Point extends Place {
  readonly time: number;
}

/** The events of a Chrome trace, as legacy rocprof spells them. */
export class Timeline {
  private readonly labelled = new Set<number>();
  private arrows = 0;

  constructor(
    private readonly out: ByteWriter,
    private readonly process: Process,
  ) {
    out.text('{"traceEvents":[{}');
  }

  /** `more` is further members of `args`, each after a comma. */
  slice({ pid, tid }: Place, name: number, start: number, end: number, thread: number, more = ''): void {
    const { process } = this;
    if (!this.labelled.has(pid)) this.label(pid);
    const text = JSON.stringify(process.names.at(name));
    const [beginNs, endNs] = [this.clock(start), this.clock(end)];
    // Both ends are rounded, and not the length, so that what was nested stays so.
    const ts = beginNs / 1000n;
    const dur = endNs / 1000n - ts || 1n;
    this.event(
      `"ph":"X","name":${text},"pid":${pid},"tid":${tid},"ts":"${ts}","dur":"${dur}","args":{"Name":${text},` +
        `"BeginNs":"${beginNs}","EndNs":"${endNs}","DurationNs":"${end - start}",` +
        `"pid":"${process.pid}","tid":"${thread}"${more}}`,
    );
  }

  arrow(from: Point, to: Point): void {
    const id = this.arrows++;
    this.arrowEnd('s', id, from);
    this.arrowEnd('t', id, to);
  }

  nameThread({ pid, tid }: Place, name: string): void {
    this.event(`"ph":"M","name":"thread_name","pid":${pid},"tid":${tid},"args":${JSON.stringify({ name })}`);
  }

  finish(): void {
    const hostPids = [...this.labelled].filter((pid) => LABELS.has(pid) && pid !== pidOf('MEMORY_COPY'));
    for (const [tid, name] of this.process.givenNames?.threads ?? []) {
      for (const pid of hostPids) this.nameThread({ pid, tid }, titled(`Thread ${tid}`, name));
    }
    const { hostname, pid, command } = this.process;
    this.out.text(`\n],"otherData":${JSON.stringify({ hostname, pid, command: command.join(' ') })}}\n`);
  }

  private arrowEnd(phase: 's' | 't', id: number, { pid, tid, time }: Point): void {
    const ts = this.clock(time) / 1000n;
    this.event(
      `"ph":"${phase}","cat":"DataFlow","name":"dep","id":${id},"pid":${pid},"tid":${tid},"ts":${ts}`,
    );
  }

  private label(pid: number): void {
    const { agents, givenNames } = this.process;
    const gpu = pid - FIRST_GPU_PID;
    const agent = agents.findIndex(({ type, typeIndex }) => type === 'GPU' && typeIndex === gpu);
    const name = LABELS.get(pid) ?? titled(`GPU${gpu}`, givenNames?.agents.get(agent));
    this.event(`"ph":"M","name":"process_name","pid":${pid},"args":${JSON.stringify({ name })}`);
    this.labelled.add(pid);
  }

  private clock(time: number): bigint {
    return this.process.originNs + BigInt(time);
  }

  private event(members: string): void {
    this.out.text(`,\n{${members}}`);
  }
}
