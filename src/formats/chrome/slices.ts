import { TraceEvents } from '../reading/json/trace-events';
import type { LegacyRow } from '../reading/legacy-rows';

/** Of rocprof's columns, those that tell of a kernel, and those that tell of a call or copy. */
const KERNEL_COLUMNS = 'queue-id grd wgr lds scr vgpr arch_vgpr accum_vgpr sgpr'.split(' ');
const OTHER_COLUMNS = ['args', 'bytes', 'Data'];

/** The event that is being visited, in the timelines of rocprof, rocprofv2 and ours. */
export class Slice {
  readonly events = new TraceEvents();
  readonly phase = this.events.member('ph');
  readonly name = this.events.member('name');
  readonly category = this.events.member('cat');
  readonly place = this.events.member('pid');
  readonly lane = this.events.member('tid');
  readonly time = this.events.member('ts');
  readonly duration = this.events.member('dur');
  readonly arrow = this.events.member('id');
  readonly label = this.events.argument('name');
  readonly pid = this.events.argument('pid');
  readonly tid = this.events.argument('tid');
  readonly gpu = this.events.argument('dev-id');
  readonly stream = this.events.argument('stream-id');
  /** Only rocprofv2 gives correlation ids. */
  readonly correlation = this.events.argument('cid');
  private readonly started = this.events.argument('started');
  private readonly beginNs = this.events.argument('BeginNs');
  private readonly endNs = this.events.argument('EndNs');
  private readonly kernelName = this.events.argument('KernelName');
  /** It differs from the event's under `ROCP_RENAME_KERNEL`. */
  private readonly ownName = this.events.argument('Name');
  private readonly kernelColumns = KERNEL_COLUMNS.map((key) => [key, this.events.argument(key)] as const);
  private readonly otherColumns = OTHER_COLUMNS.map((key) => [key, this.events.argument(key)] as const);

  /** Whether the profiler timed it as a dispatch, apart from HIP's list of kernels. */
  get isDispatch(): boolean {
    return this.kernelName.isPresent || this.category.text() === 'gpu';
  }

  /** Whether a range was started, and not pushed. */
  get isStarted(): boolean {
    return this.started.isPresent || this.lane.number() === 0;
  }

  title(): string {
    return this.ownName.text() || this.name.text();
  }

  /** In nanoseconds, which `args` have exactly. Undefined where the event lacks them. */
  times(): { start: unknown; end: unknown } {
    const { beginNs, endNs } = this;
    if (beginNs.isPresent && endNs.isPresent) {
      const [start, end] = [beginNs.number(), endNs.number()];
      const isExact = Number.isSafeInteger(start) && Number.isSafeInteger(end);
      return isExact ? { start, end } : { start: beginNs.text(), end: endNs.text() };
    }
    const [us, ns] = [this.time.number(), this.duration.nanoseconds()];
    if (!Number.isFinite(us + ns)) return { start: undefined, end: undefined };
    const start = BigInt(Math.floor(us)) * 1000n + BigInt(Math.round((us - Math.floor(us)) * 1000));
    return { start, end: start + BigInt(ns) };
  }

  row(of: 'kernel' | 'other'): LegacyRow {
    const row: Record<string, unknown> = {};
    if (of === 'kernel') for (const [key, field] of this.kernelColumns) row[key] = field.number();
    else for (const [key, field] of this.otherColumns) if (field.isPresent) row[key] = field.text();
    return row;
  }
}
