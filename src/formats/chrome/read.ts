// Reads the Chrome timelines of legacy rocprof, of rocprofv2, and ours. The arrows come last, so it takes two passes.
import { at } from '../../base/errors';
import { COLLECTIVE, OPERATOR, PYTHON_FRAME } from '../../model/catalog/read-only';
import type { Domain } from '../../model/operation';
import type { RecordType } from '../reading/builder';
import {
  addLegacyCall,
  addLegacyCopy,
  addLegacyKernel,
  addLegacyMarker,
  BARRIER,
  COPY_OP,
  DISPATCH_CALL,
  LISTED_TWICE,
  typeOfCall,
} from '../reading/legacy-rows';
import { type NamedProcess, NamedRecords, type Span } from '../reading/named-records';
import type { Reader } from '../reading/reader';
import { bigintIn, numberIn, textIn } from '../rocprofv3/loose';
import { FIRST_GPU_PID, LABELS, pidOf } from './events';
import { Flows } from './flows';
import { Slice } from './slices';

/** The calls at which an arrow may begin. Others may share their microsecond. */
const MAY_LAUNCH =
  /^(?!_)\w*(launch(?!Host)|memcpy|memset|prefetch|copy|fill|signal_s(ilent_s)?tore)|^nccl|Value(32|64)$/i;
/** The label of a "process" that only rocprofv2 has. */
const BLIT_KERNELS = 'HIPBLITKERNELS';

const DOMAIN_OF_LABEL = new Map([...LABELS].map(([domain, label]) => [label, domain]));

export const chromeReader: Reader = {
  async fingerprint([path]) {
    const slice = new Slice();
    const found = Symbol();
    let atNs: bigint | undefined;
    try {
      await slice.events.scan(path, () => {
        if (slice.phase.text() !== 'X' || (slice.isDispatch && atNs !== undefined)) return;
        atNs = bigintIn(slice.times().start);
        // The search goes on after a dispatch, since that may be a duplicate which the reader passes over.
        if (!slice.isDispatch) throw found;
      });
    } catch (error) {
      if (error !== found) throw at(path, error);
    }
    return atNs === undefined ? undefined : { atNs, isRecord: true };
  },

  async read([path], reading) {
    try {
      const records = new NamedRecords(path, reading);
      const timeline = new Timeline(records);
      const { slice } = timeline;
      const { header, isCut } = await slice.events.scan(path, () => timeline.survey());
      const { hostname, pid, command } = header.otherData ?? {};
      await slice.events.scan(path, () => timeline.add());
      const identity = {
        hostname: textIn(hostname),
        pid: numberIn(pid) || 0,
        command: command ? textIn(command).split(' ') : [],
      };
      const message = `${path} ends in the middle, so its last events are missing. Copy it again from its source.`;
      return records
        .finish(identity)
        .map((trace) => (isCut ? { ...trace, problems: [{ kind: 'cut', message }] } : trace));
    } catch (error) {
      throw at(path, error);
    }
  },
};

class Timeline {
  readonly slice = new Slice();
  private readonly flows = new Flows();
  /** By `pid`. A "process" of the timeline is a domain or a GPU. */
  private readonly labels = new Map<number, string>();
  private readonly gpus = new Set<number>();
  private readonly kernels = { dispatches: 0, ops: 0 };
  /** Old releases of rocprof repeat the "process" in place of the pid. */
  private hasPids = false;
  private lastId = 0;
  private isVersion2 = false;

  constructor(private readonly records: NamedRecords) {}

  /** The first pass. */
  survey(): void {
    const { slice, flows } = this;
    const phase = slice.phase.text();
    const place = slice.place.number();
    if (phase === 's') flows.addTail(slice.arrow.number(), place, slice.lane.number(), slice.time.number());
    else if (phase === 't')
      flows.addHead(slice.arrow.number(), place, slice.lane.number(), slice.time.number());
    else if (phase === 'M' && slice.name.text() === 'process_name')
      this.labels.set(place, slice.label.text());
    else if (phase === 'X') {
      this.hasPids ||= slice.pid.isPresent && slice.pid.number() !== place;
      this.isVersion2 ||= slice.correlation.isPresent;
      this.lastId = Math.max(this.lastId, slice.correlation.number() || 0);
      const gpu = this.gpuOf(place);
      const name = slice.title();
      if (Number.isNaN(gpu)) {
        if (MAY_LAUNCH.test(name)) flows.addCall(place, slice.lane.number(), slice.time.number());
        return;
      }
      this.gpus.add(gpu);
      if (!BARRIER.test(name) && !COPY_OP.test(name)) this.kernels[slice.isDispatch ? 'dispatches' : 'ops']++;
    }
  }

  /** The second pass. */
  add(): void {
    const { slice, records } = this;
    const phase = slice.phase.text();
    if (phase !== 'X') {
      if (!/^[Mstf]?$/.test(phase)) records.passOver('events that are no whole slices');
      return;
    }
    const place = slice.place.number();
    const label = this.labels.get(place) ?? '';
    const name = slice.title();
    const gpu = this.gpuOf(place);
    if (name === DISPATCH_CALL) return;
    const isOnGpu = !Number.isNaN(gpu) || label === BLIT_KERNELS;
    if (label.startsWith('GPU Barriers') || (isOnGpu && BARRIER.test(name)))
      records.passOver('barrier packets');
    else if (label === 'COPY' || (isOnGpu && COPY_OP.test(name)))
      this.addCopy(name, label === BLIT_KERNELS ? slice.lane.number() : gpu);
    else if (label === BLIT_KERNELS)
      addLegacyKernel(this.process(), this.workSpan(), name, slice.lane.number(), {});
    else if (isOnGpu) this.addKernel(name, gpu);
    else this.addCall(name, this.domainOf(place, label, name), label);
  }

  /** NaN if the slice is not on a GPU's track. */
  private gpuOf(place: number): number {
    const label = this.labels.get(place);
    if (label === undefined) return this.slice.isDispatch ? place - FIRST_GPU_PID : Number.NaN;
    return label === 'GPU' ? this.slice.lane.number() - 1 : Number(/^GPU ?(\d+)/.exec(label)?.[1]);
  }

  /** rocprofv2 draws all calls and ranges together. */
  private domainOf(place: number, label: string, name: string): Domain | undefined {
    if (label !== 'CPU') return place === pidOf('MARKER_API') ? 'MARKER_API' : DOMAIN_OF_LABEL.get(label);
    return /^_*hip[A-Z_]\w*$/.test(name) ? 'HIP_API' : /^hsa_\w+$/.test(name) ? 'HSA_API' : 'MARKER_API';
  }

  private addKernel(name: string, gpu: number): void {
    const { slice, kernels } = this;
    const takesDispatches = kernels.dispatches > kernels.ops;
    if (slice.isDispatch !== takesDispatches) this.records.passOver(LISTED_TWICE);
    else addLegacyKernel(this.process(), this.workSpan(), name, gpu, slice.row('kernel'));
  }

  /** Copies have a track of their own, so one that names no GPU can only be placed if there is just one. */
  private addCopy(name: string, drawnOn: number): void {
    const { slice, gpus } = this;
    const known = [slice.gpu.number(), drawnOn, ...(gpus.size === 1 ? gpus : [])];
    const gpu = known.find((it) => it >= 0) ?? Number.NaN;
    addLegacyCopy(this.process(), this.workSpan(), name, gpu, slice.row('other'));
  }

  private addCall(name: string, domain: Domain | undefined, label: string): void {
    const { slice } = this;
    const process = this.process();
    const row = slice.row('other');
    const type = domain && typeOf(process, domain, name, textIn(row.args));
    if (type && !type.hasMessage) addLegacyCall(process, this.span(this.idOfCall(name)), type, row);
    else if (domain === 'MARKER_API')
      addLegacyMarker(process, this.span(this.newId()), name, slice.isStarted);
    else this.records.passOver(`slices of '${label.slice(0, 40) || 'no name'}'`);
  }

  private idOfCall(name: string): number {
    const { slice } = this;
    if (this.isVersion2) return slice.correlation.number() || this.newId();
    const fromUs = slice.time.number();
    const toUs = fromUs + (slice.duration.number() || 1);
    const id =
      MAY_LAUNCH.test(name) && this.flows.ofCall(slice.place.number(), slice.lane.number(), fromUs, toUs);
    return id || this.newId();
  }

  private newId(): number {
    this.lastId = Math.max(this.lastId, this.flows.lastId) + 1;
    return this.lastId;
  }

  private process(): NamedProcess {
    return this.records.process((this.hasPids && this.slice.pid.number()) || 0);
  }

  private span(correlation: number, lane = this.slice.lane.number()): Span {
    const { slice } = this;
    const { start, end } = slice.times();
    const thread = numberIn(slice.tid.isPresent ? slice.tid.number() : lane) || Number.NaN;
    return { start, end, thread, correlation, stream: slice.stream.number() };
  }

  /** The span of GPU work. Its `tid` is a lane, and not a thread. */
  private workSpan(): Span {
    const { slice } = this;
    const id = this.isVersion2
      ? slice.correlation.number()
      : this.flows.ofWork(slice.place.number(), slice.lane.number(), slice.time.number());
    return this.span(id || 0, Number.NaN);
  }
}

function typeOf(process: NamedProcess, domain: Domain, name: string, args: string): RecordType | undefined {
  const { builder } = process;
  if (domain === 'PYTHON_FRAME') return builder.typeOf(builder.operations.of(PYTHON_FRAME));
  if (domain !== 'OPERATOR') return typeOfCall(process, domain, name);
  return builder.typeOf(builder.operations.of(args.includes(', collective=') ? COLLECTIVE : OPERATOR));
}
