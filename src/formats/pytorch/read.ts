// Reads a trace of PyTorch's profiler, Kineto: one process, as Chrome's trace events.
import { at, UserError } from '../../base/errors';
import { counted } from '../../base/text/text';
import type { Trace } from '../../model/trace';
import { ProcessBuilder } from '../reading/builder';
import { type EventFile, TraceEvents } from '../reading/json/trace-events';
import type { Reader, Reading } from '../reading/reader';
import { byText, fieldsOf, idIn } from './fields';
import { GpuEvents } from './gpu-events';
import { devicesIn, traceOf } from './header';
import { HostEvents } from './host-events';
import { Launches } from './launches';

type Sort = 'kernel' | 'copy' | 'fill' | 'call' | 'range' | 'operator' | 'frame' | 'instant' | 'none';

/** The categories, in lower case. The later ones of each sort are those of PyTorch 1. */
const CATEGORIES: Readonly<Record<Sort, readonly string[]>> = {
  kernel: ['kernel'],
  copy: ['gpu_memcpy', 'memcpy'],
  fill: ['gpu_memset', 'memset'],
  call: ['cuda_runtime', 'cuda_driver', 'runtime'],
  range: ['user_annotation'],
  operator: ['cpu_op', 'operator'],
  frame: ['python_function'],
  instant: ['cpu_instant_event'],
  // The shadows of ranges on the GPU's tracks, arrows, and the profiler's account of itself.
  none: [
    'gpu_user_annotation',
    'ac2g',
    'fwdbwd',
    'trace',
    'overhead',
    'async',
    'async_cpu_to_gpu',
    'async_gpu',
    'forward_backward',
  ],
};
const SORTS = new Map(
  Object.entries(CATEGORIES).flatMap(([sort, names]) => names.map((name) => [name, sort as Sort] as const)),
);
const PROFILERS_MARK = /^(Iteration Start: |Record Window End)/;
const MAX_LISTED = 12;

class KinetoFile {
  private readonly events = new TraceEvents();
  private readonly fields = fieldsOf(this.events);
  private readonly builder: ProcessBuilder;
  private readonly launches: Launches;
  private readonly gpu: GpuEvents;
  private readonly host: HostEvents;
  private readonly sortIn = byText((category) => SORTS.get(category.toLowerCase()) ?? null);
  private readonly threadNames = new Map<number, string>();
  /** By what they are, the counts of the events that became no record. */
  private readonly passedOver = new Map<string, number>();

  constructor(
    private readonly path: string,
    private readonly reading: Reading,
  ) {
    this.builder = new ProcessBuilder(reading);
    this.launches = new Launches(reading.tmpFolder);
    this.gpu = new GpuEvents(this.builder, this.fields, this.launches);
    this.host = new HostEvents(this.builder, this.fields, this.launches);
  }

  async read(): Promise<Trace> {
    try {
      return this.finish(await this.events.scan(this.path, () => this.take()));
    } catch (error) {
      throw at(this.path, error);
    } finally {
      this.launches.close();
    }
  }

  private take(): void {
    const { fields, gpu, host } = this;
    const sort = this.sortIn(fields.cat);
    if (sort === 'none') return;
    if (sort === null || fields.name.text() === '[memory]') this.takeOther();
    else if (!this.setTimes(sort)) this.passOver(`'${fields.cat.text()}' without a valid time`);
    else if (sort === 'frame') host.addFrame();
    else if (sort === 'operator') host.addOperator();
    else if (sort === 'call') host.addCall();
    else if (sort === 'kernel') gpu.addKernel();
    else if (sort === 'copy') gpu.addCopy();
    else if (sort === 'fill') gpu.addFill();
    else if (sort === 'range') host.addRange();
    else host.addMark();
  }

  private setTimes(sort: Sort): boolean {
    const { start, end } = this.builder;
    const duration = sort === 'instant' ? 0 : this.fields.dur.nanoseconds();
    if (!this.fields.ts.setTime(start) || !Number.isSafeInteger(duration)) return false;
    end.copy(start).add(duration);
    return true;
  }

  private takeOther(): void {
    const { ph, cat, name, tid, label } = this.fields;
    if (ph.text() === 'M') {
      const given = name.text() === 'thread_name' && /^thread \d+ \((.+)\)$/.exec(label.text());
      if (given) this.threadNames.set(idIn(tid), given[1]);
    } else if (name.text() === '[memory]') {
      this.passOver("of PyTorch's allocator");
    } else if (ph.isPresent && !PROFILERS_MARK.test(name.text())) {
      this.passOver(cat.text() ? `of category '${cat.text().slice(0, 40)}'` : 'without a category');
    }
  }

  private passOver(what: string): void {
    const { passedOver } = this;
    const key = passedOver.has(what) || passedOver.size < MAX_LISTED ? what : 'of other categories';
    passedOver.set(key, (passedOver.get(key) ?? 0) + 1);
  }

  private finish(file: EventFile): Trace {
    const { builder, launches, gpu, host, path, reading } = this;
    if (host.pids.size > 1)
      reading.note(
        `${path} has events of ${host.pids.size} processes, which are read as one. Give the file of each rank instead.`,
      );
    const counts = [...this.passedOver].map(([what, count]) => `${counted(count, 'event')} ${what}`);
    if (counts.length > 0) reading.note(`${path}: passed over ${counts.join(', ')}.`);
    builder.amend('KERNEL_DISPATCH', (batch) => launches.completeKernels(batch));
    builder.amend('MEMORY_COPY', (batch) => launches.completeCopies(batch));
    const [pid = 0] = host.pids;
    const threads = new Map([...this.threadNames].filter(([thread]) => builder.threads.has(thread)));
    const process = builder.finish({
      pid,
      agents: devicesIn(file.header, gpu.devices),
      kernels: gpu.kernels,
      givenNames: { threads, agents: new Map(), streams: new Map() },
    });
    if (file.isCut && process.counts.size === 0)
      throw new UserError('it ends before its first event. Copy it again from its source.');
    return traceOf(process, file, path);
  }
}

export const pytorchReader: Reader = {
  // The base of its times may come last, so only the whole file tells whether it repeats another.
  fingerprint: async () => undefined,
  read: async ([path], reading) => [await new KinetoFile(path, reading).read()],
};
