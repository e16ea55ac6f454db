// Puts a real trace on an ideal machine's clock, for verdicts that rest on shares of time.
import type { Process, Trace } from '../../../src/model/trace.js';
import { rowsOf } from '../checks/gpu-work.js';

const CALL_NS = 10_000;
/** What the GPU needs between two pieces of work. */
const TURN_NS = 2000;
const COPY_NS = 5000;
const COPY_BYTES_PER_NS = 16;
const BLOCKING = /^hip(\w+Synchronize|Memcpy|Free)$/;

export interface Pace {
  kernelNs: number;
  /** By range, the time of the host's own work at its start. */
  hostNs?: Record<string, number>;
}

/** Calls, kernels and copies keep all but their times. Each process must have one thread and one stream. */
export function retimed(trace: Trace, pace: Pace): Trace {
  return {
    ...trace,
    heldUpNs: undefined,
    processes: trace.processes.map((process) => retimedProcess(process, pace)),
  };
}

function retimedProcess(process: Process, pace: Pace): Process {
  const times = timesOf(process, pace);
  const read: Process['read'] = function* (table, domains) {
    for (const batch of process.read(table, domains)) {
      const columns = batch as unknown as Record<string, Float64Array>;
      for (let row = 0; table !== 'memory' && row < batch.length; row++) {
        const id = columns[table === 'calls' ? 'correlation' : 'id'][row];
        for (const [column, ns] of Object.entries(times.get(`${table} ${id}`) ?? {}))
          columns[column][row] = ns;
      }
      yield batch;
    }
  };
  return { ...process, read };
}

/** By table and id. */
function timesOf(process: Process, { kernelNs, hostNs = {} }: Pace) {
  const calls = rowsOf(process, 'calls').sort((a, b) => a.correlation - b.correlation);
  const work = [
    ...rowsOf(process, 'dispatches').map(({ id, call }) => ({ key: `dispatches ${id}`, call, ns: kernelNs })),
    ...rowsOf(process, 'copies').map(({ id, call, size }) => ({
      key: `copies ${id}`,
      call,
      ns: COPY_NS + Math.ceil(size / COPY_BYTES_PER_NS),
    })),
  ];
  const times = new Map<string, { start: number; end: number; enqueued?: number }>();
  const spans = new Map<number, { start: number; end: number; ancestor: number }>();
  let [host, gpu] = [0, 0];
  function submit({ key, ns }: (typeof work)[number]): void {
    const start = Math.max(host, gpu + TURN_NS);
    gpu = start + ns;
    times.set(key, { enqueued: host, start, end: gpu });
  }
  for (const { correlation, ancestor, ...call } of calls) {
    const [name, start] = [process.names.at(call.name), host];
    host += hostNs[name] ?? CALL_NS;
    work.filter(({ call }) => call === correlation).forEach(submit);
    if (BLOCKING.test(name)) host = Math.max(host, gpu);
    spans.set(correlation, { start, end: host, ancestor });
    for (let outer = spans.get(ancestor); outer; outer = spans.get(outer.ancestor)) outer.end = host;
  }
  // Work whose call was not traced runs back to back.
  work.filter(({ key }) => !times.has(key)).forEach(submit);
  for (const [id, { start, end }] of spans) times.set(`calls ${id}`, { start, end });
  return times;
}
