// For the tools that tell of a record only by names and numbers: a function, a kernel, a GPU, a direction.
import { UserError } from '../../base/errors';
import { memoized } from '../../base/memoized';
import type { Agent } from '../../model/agent';
import type { Batch } from '../../model/batch';
import { FILL } from '../../model/catalog/read-only';
import type { Kernel } from '../../model/code';
import type { Identity, Process, Trace } from '../../model/trace';
import { readAgents } from '../rocprofv3/agents';
import { byId, readKernel, readSystem } from '../rocprofv3/read-objects';
import { savedTrace } from '../rocprofv3/run';
import { ProcessBuilder, type RecordType } from './builder';
import type { Reading } from './reader';

const MAX_GPUS = 4096;
const CPU = 0;

/** What every record has. The times are whole nanoseconds, of any type. NaN is unknown. */
export interface Span {
  readonly start: unknown;
  readonly end: unknown;
  readonly thread: number;
  readonly correlation: number;
  readonly stream: number;
}

/** Further cells of a record's row. */
export type Cells<T extends 'dispatches' | 'copies'> = { readonly [C in keyof Batch<T>]?: number };

/** The sides of a copy, from a name such as `CopyHostToDevice2D`, `MemcpyDtoH` or `MEMORY_COPY_HOST_TO_DEVICE`. */
export function directionIn(name: string): string | undefined {
  if (/fill|memset/i.test(name)) return 'FILL';
  const sides = /(host|device|h|d)_?to_?(host|device|h|d)/i.exec(name)?.slice(1);
  return sides?.map((side) => (/^h/i.test(side) ? 'HOST' : 'DEVICE')).join('_TO_');
}

/** The processes of one file. They share its GPUs, of which only the numbers are known. */
export class NamedRecords {
  readonly agents: Agent[] = [mentioned('CPU', 0, CPU)];
  private readonly processes = new Map<number | string, NamedProcess>();
  private readonly passedOver = new Map<string, number>();

  /** An index into `agents`. */
  readonly agentOf = memoized((gpu: number): number => {
    if (Number.isNaN(gpu)) return gpu;
    if (this.agents.length > MAX_GPUS) throw new UserError(`it has more than the limit of ${MAX_GPUS} GPUs.`);
    return this.agents.push(mentioned('GPU', gpu, this.agents.length)) - 1;
  });

  constructor(
    private readonly path: string,
    readonly reading: Reading,
  ) {}

  /** `key` tells apart processes that had the same pid. */
  process(pid: number, key: number | string = pid): NamedProcess {
    const process = this.processes.get(key) ?? new NamedProcess(pid, this);
    this.processes.set(key, process);
    return process;
  }

  /** `what` is a plural noun, which a note will name. */
  passOver(what: string, count = 1): void {
    if (count > 0) this.passedOver.set(what, (this.passedOver.get(what) ?? 0) + count);
  }

  finish(identity: Partial<Identity> = {}): Trace[] {
    const lacking = [...this.passedOver].map(([what, count]) => `${what} (${count})`).join(', ');
    if (lacking && this.processes.size === 0)
      throw new UserError(`it has no record that can be read, only ${lacking}.`);
    if (lacking) this.reading.note(`of ${this.path}, these are passed over: ${lacking}.`);
    const processes = [...this.processes.values()].map((it) => it.finish(identity));
    return processes.length > 0 ? [savedTrace(processes, readSystem(undefined))] : [];
  }
}

function mentioned(type: Agent['type'], typeIndex: number, logicalId: number): Agent {
  const [blank] = readAgents([{}]);
  return { ...blank, type, typeIndex, logicalId, nodeId: logicalId, mentionedAs: [type, typeIndex] };
}

export class NamedProcess {
  readonly builder: ProcessBuilder;
  private readonly kernels: [id: number, kernel: Kernel][] = [];
  /** By index into `names`. */
  private readonly kernelIds = new Map<number, number>();
  private dispatches = 0;

  private readonly typeOfKind = memoized((kind: string) =>
    memoized((name: string) => this.builder.typeOf(this.builder.operations.idOf(kind, name))),
  );

  /** That of a function of HIP or CUDA. */
  readonly runtimeCall = memoized((name: string) =>
    this.builder.typeOf(this.builder.operations.ofRuntimeCall(name)),
  );

  constructor(
    private readonly pid: number,
    private readonly file: NamedRecords,
  ) {
    this.builder = new ProcessBuilder(file.reading);
  }

  addCall(span: Span, type: RecordType, values?: Uint8Array): void {
    this.setTimes(span);
    this.builder.add(type, span.thread, span.correlation, span.stream, values);
  }

  /** An operator, a collective or a Python frame, with the texts of its parameters. */
  addNamed(span: Span, type: RecordType, texts: readonly string[]): void {
    const { builder } = this;
    const values = texts.map((text) => builder.names.intern(text));
    this.setTimes(span);
    builder.addNamed(type, span.thread, span.correlation, values);
  }

  addMarker(span: Span, message: string, sort: 'Mark' | 'ThreadRange' | 'ProcessRange'): void {
    const type = this.typeOfKind('MARKER_CORE_API')(`roctx${sort}A`);
    const { batch } = type.rows;
    batch.name[batch.length] = this.builder.names.intern(message);
    this.addCall(span, type);
  }

  /** `registers` are asked for once for each kernel, in the words of `readKernel`. */
  addKernel(span: Span, symbol: string, gpu: number, cells: Cells<'dispatches'>, registers?: object): void {
    const type = this.typeOfKind('KERNEL_DISPATCH')('KERNEL_DISPATCH_COMPLETE');
    const name = this.builder.names.intern(symbol);
    if (!this.kernelIds.has(name)) {
      const id = this.kernels.length + 1;
      this.kernelIds.set(name, id);
      this.kernels.push([id, readKernel({ ...registers, kernel_name: symbol })]);
    }
    const batch = type.rows.batch as Batch<'dispatches'>;
    batch.name[batch.length] = name;
    batch.kernel[batch.length] = this.kernelIds.get(name) as number;
    batch.agent[batch.length] = this.file.agentOf(gpu);
    batch.id[batch.length] = ++this.dispatches;
    this.addWork(span, type, cells);
  }

  /** `direction` is as `directionIn` gives it. `gpu` is the one that made the copy. */
  addCopy(span: Span, direction: string | undefined, gpu: number, cells: Cells<'copies'>): void {
    const type = this.typeOfKind(FILL.kind)(`MEMORY_COPY_${direction ?? 'NONE'}`);
    const batch = type.rows.batch as Batch<'copies'>;
    const agent = this.file.agentOf(gpu);
    batch.sourceAgent[batch.length] = direction?.startsWith('HOST') ? CPU : agent;
    batch.agent[batch.length] = direction?.endsWith('HOST') ? CPU : agent;
    this.addWork(span, type, cells);
  }

  finish(identity: Partial<Identity>): Process {
    const pid = this.pid || identity.pid || 0;
    return this.builder.finish({ ...identity, pid, agents: this.file.agents, kernels: byId(this.kernels) });
  }

  private addWork(span: Span, type: RecordType, cells: Readonly<Record<string, number | undefined>>): void {
    const batch = type.rows.batch as Batch<'copies'>;
    for (const column in cells) batch[column as 'size'][batch.length] = cells[column] ?? Number.NaN;
    this.addCall(span, type);
  }

  private setTimes({ start, end }: Span): void {
    this.builder.start.set(start);
    this.builder.end.set(end);
  }
}
