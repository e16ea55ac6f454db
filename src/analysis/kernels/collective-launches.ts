// Finds what was asked of each collective kernel: by RCCL's call, PyTorch's operator, or the range around its launch.
import { memoized } from '../../base/memoized';
import { argumentsOf } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import { COLLECTIVE } from '../../model/catalog/read-only';
import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';
import { Sorter } from '../../store/sorter';
import { collectiveNamed } from './collective-names';
import { collectiveOfCall, type Message, RcclCalls } from './rccl-calls';

const DOMAINS: readonly Domain[] = ['RCCL_API', 'OPERATOR', 'MARKER_API'];
const UNTOLD: Message = { bytes: Number.NaN, ranks: Number.NaN };

/**
 * The sorts of row that are sorted together. If several enclose a launch, the latest in this list describes it best.
 */
enum Sort {
  Kernel,
  Label,
  Operator,
  Call,
  Receive,
  GroupStart,
  GroupEnd,
}

export interface Request extends Message {
  readonly collective: string;
}

/** A request, for as long as its thread may launch kernels for it. */
interface Open extends Request {
  readonly sort: Sort;
  readonly end: number;
  hasKernel?: true;
}

interface Thread {
  open: Open[];
  /** The end of the outermost call of RCCL. Calls before then are RCCL's own. */
  callEnd: number;
  /** RCCL launches nothing until the outermost group ends. */
  depth: number;
  grouped: Open[];
}

/** The collective kernels of one process. */
export class CollectiveLaunches {
  private readonly rows;
  private readonly names: string[] = [];
  private readonly groups = [''];
  private readonly groupIdOf = memoized((group: string): number => this.groups.push(group) - 1);
  private readonly idOf = memoized((name: string): number => this.names.push(name) - 1);

  constructor(
    private readonly process: Process,
    tmpFolder: string,
  ) {
    const keep = ['thread', 'sort', 'collective', 'amount', 'ranks', 'group'] as const;
    this.rows = new Sorter({ by: ['start', { descending: 'end' }], keep }, tmpFolder);
  }

  /** Whether anything in the process could tell more than its kernels' names. */
  static canTell({ counts }: Process): boolean {
    return DOMAINS.some((domain) => counts.has(domain));
  }

  /** `amount` is any number of the caller's, which `finish` hands back with the kernel's request. */
  addKernel(collective: string, thread: number, enqueued: number, amount: number): void {
    this.add(Sort.Kernel, thread, enqueued, Number.NEGATIVE_INFINITY, collective, amount, Number.NaN);
  }

  /** Gives each kernel with its request. Of several kernels for one request, the first has all the bytes. */
  finish(use: (request: Request, amount: number) => void): void {
    const threadOf = memoized((_id: number): Thread => ({ open: [], callEnd: -1, depth: 0, grouped: [] }));
    try {
      this.addRequests();
      for (const {
        length,
        start,
        end,
        thread,
        sort,
        collective,
        amount,
        ranks,
        group,
      } of this.rows.sorted()) {
        for (let row = 0; row < length; row++) {
          const state = threadOf(thread[row]);
          const name = this.names[collective[row]];
          if (state.open.length > 0) state.open = state.open.filter((it) => it.end >= start[row]);
          if (sort[row] === Sort.Kernel) use(requestOf(state, name), amount[row]);
          else
            enter(state, {
              sort: sort[row],
              end: end[row],
              collective: name,
              bytes: amount[row],
              ranks: ranks[row],
              group: this.groups[group[row]],
            });
        }
      }
    } finally {
      this.rows.close();
    }
  }

  private addRequests(): void {
    const { process } = this;
    const rccl = new RcclCalls(process);
    const calls = process.operations.map(({ domain, name }) =>
      domain === 'RCCL_API'
        ? { sort: sortOfCall(name), collective: collectiveOfCall(name) ?? '' }
        : undefined,
    );
    /** By index into `Process.names`: 0 until looked up, then -1 or the collective's id from 1. */
    const labels = new Int8Array(process.names.length);
    for (const batch of process.read('calls', DOMAINS)) {
      const { length, operation, name, thread, start, end, result } = batch;
      for (let row = 0; row < length; row++) {
        const call = calls[operation[row] | 0];
        if (call) {
          if (result[row]) continue;
          const { bytes, ranks, group } = rccl.read(batch, row);
          if (call.collective || call.sort !== Sort.Call)
            this.add(call.sort, thread[row], start[row], end[row], call.collective, bytes, ranks, group);
        } else if (process.operations[operation[row] | 0].name === COLLECTIVE.name)
          this.addOperator(batch, row);
        else {
          const index = name[row] | 0;
          labels[index] ||= this.labelOf(process.names.at(index));
          if (labels[index] > 0)
            this.add(Sort.Label, thread[row], start[row], end[row], this.names[labels[index] - 1], NaN, NaN);
        }
      }
    }
  }

  /** PyTorch's process group puts a range such as `nccl:all_reduce` inside an operator such as `c10d::allreduce_`. */
  private labelOf(text: string): number {
    const collective = /^([nr]ccl:|c10d::)/.test(text) && collectiveNamed(text);
    return collective ? this.idOf(collective) + 1 : -1;
  }

  private addOperator(batch: Batch<'calls'>, row: number): void {
    const values = Object.fromEntries(
      (argumentsOf(this.process, batch, row) ?? []).map(({ parameter, value }) => [parameter.name, value]),
    );
    const collective = collectiveNamed(String(values.collective));
    const [bytes, ranks] = [values.bytes, values.group_size].map((it) => Number(it) || Number.NaN);
    // Each process numbers its groups by itself, so groups of one name are told apart by their ranks.
    const group = values.group || values.group_ranks ? `${values.group} ${values.group_ranks}` : '';
    if (collective)
      this.add(
        Sort.Operator,
        batch.thread[row],
        batch.start[row],
        batch.end[row],
        collective,
        bytes,
        ranks,
        group,
      );
  }

  /** `amount` is a kernel's, or a request's bytes. */
  private add(
    sort: Sort,
    thread: number,
    start: number,
    end: number,
    collective: string,
    amount: number,
    ranks: number,
    group?: string,
  ): void {
    const at = this.rows.addRow();
    const { columns } = this.rows;
    columns.sort[at] = sort;
    columns.thread[at] = thread;
    columns.start[at] = start;
    columns.end[at] = end;
    columns.collective[at] = this.idOf(collective);
    columns.amount[at] = amount;
    columns.ranks[at] = ranks;
    columns.group[at] = group ? this.groupIdOf(group) : 0;
  }
}

function sortOfCall(name: string): Sort {
  if (name === 'ncclGroupStart') return Sort.GroupStart;
  if (name === 'ncclGroupEnd') return Sort.GroupEnd;
  return name === 'ncclRecv' ? Sort.Receive : Sort.Call;
}

function enter(thread: Thread, entered: Open): void {
  const { sort, end } = entered;
  if (sort < Sort.Call) return void thread.open.push(entered);
  if (end < thread.callEnd) return;
  thread.callEnd = end;
  if (sort === Sort.GroupStart) thread.depth++;
  else if (sort === Sort.GroupEnd) thread.depth = Math.max(0, thread.depth - 1);
  else thread.grouped.push(entered);
  if (thread.depth === 0 && thread.grouped.length > 0)
    thread.open.push({ ...merged(thread.grouped.splice(0)), sort: Sort.Call, end });
}

/** Sends and receives run side by side, so the larger of their sums counts. */
function merged(group: readonly Open[]): Request {
  const bytesOf = (some: readonly Open[]): number => some.reduce((sum, { bytes }) => sum + bytes, 0);
  const [received, others] = [true, false].map((is) =>
    bytesOf(group.filter(({ sort }) => (sort === Sort.Receive) === is)),
  );
  return {
    collective: [...new Set(group.map(({ collective }) => collective))].sort().join(' + '),
    bytes: Math.max(received, others),
    ranks: group.every(({ ranks }) => ranks === group[0].ranks) ? group[0].ranks : Number.NaN,
    group: group.every((it) => it.group === group[0].group) ? group[0].group : '',
  };
}

function requestOf({ open }: Thread, ownName: string): Request {
  if (open.length === 0) return { collective: ownName, ...UNTOLD };
  const best = open.reduce((a, b) => (b.sort >= a.sort ? b : a));
  const request = best.hasKernel && best.bytes >= 0 ? { ...best, bytes: 0 } : best;
  best.hasKernel = true;
  return request;
}
