// The table of collectives: what each sort took, moved and achieved.
import type { Batch } from '../../model/batch';
import type { CollectiveTime } from '../figures';
import type { Subject } from '../subjects';
import { longestFirst } from '../totals/durations';
import { CollectiveLaunches, type Request } from './collective-launches';
import { collectiveOf } from './collective-names';

/** Bus bandwidth over algorithm bandwidth, as rccl-tests define it. It compares with a link's, whatever the ranks. */
function busFactor(collective: string, ranks: number): number {
  if (collective.includes('+')) return Number.NaN;
  if (collective === 'all-reduce') return (2 * (ranks - 1)) / ranks;
  return /gather|scatter|all-to-all/.test(collective) ? (ranks - 1) / ranks : 1;
}

export class Collectives {
  private readonly sums = new Map<string, { request: Request; calls: number; ns: number; bytes: number }>();

  /** Collectives of unknown size have a row of their own, so that they do not distort the others' bandwidth. */
  add(request: Request, ns: number, calls = 1): void {
    const key = `${request.collective} ${request.ranks} ${request.bytes >= 0}`;
    const sum = this.sums.get(key) ?? { request, calls: 0, ns: 0, bytes: 0 };
    this.sums.set(key, sum);
    sum.calls += calls;
    sum.ns += ns;
    sum.bytes += request.bytes;
  }

  merge(other: Collectives): void {
    for (const { request, calls, ns, bytes } of other.sums.values())
      this.add({ ...request, bytes }, ns, calls);
  }

  times(): CollectiveTime[] {
    const known = (value: number): number | null => (Number.isFinite(value) ? Math.round(value) : null);
    return longestFirst(
      Array.from(this.sums.values(), ({ request: { collective, ranks }, calls, ns, bytes }) => ({
        name: collective,
        ranks: known(ranks),
        calls,
        total_ns: ns,
        bytes: known(bytes),
        bytes_per_second: known((bytes * 1e9) / ns),
        bus_bytes_per_second: known(((bytes * 1e9) / ns) * busFactor(collective, ranks)),
      })),
    );
  }
}

/** Finds the collective kernels of one process, and adds them to the table. */
export class CollectiveKernels {
  /** By index into `Process.names`, and for renamed kernels by id. Empty for a kernel that is no collective. */
  private readonly byName: string[] = [];
  private readonly byId: string[] = [];
  private launches?: CollectiveLaunches;

  constructor(
    private readonly subject: Subject,
    private readonly table: Collectives,
    private readonly tmpFolder: string,
  ) {}

  /** Returns whether the kernel is a collective. */
  take(batch: Batch<'dispatches'>, row: number): boolean {
    const collective = this.collectiveAt(batch, row);
    if (collective === '') return false;
    const { process } = this.subject;
    const ns = batch.end[row] - batch.start[row];
    if (batch.enqueued[row] >= 0 && CollectiveLaunches.canTell(process)) {
      this.launches ??= new CollectiveLaunches(process, this.tmpFolder);
      this.launches.addKernel(collective, batch.thread[row], batch.enqueued[row], ns);
    } else this.table.add({ collective, bytes: Number.NaN, ranks: Number.NaN }, ns);
    return true;
  }

  finish(): void {
    this.launches?.finish((request, ns) => this.table.add(request, ns));
  }

  private collectiveAt({ name, range, kernel }: Batch<'dispatches'>, row: number): string {
    const { process, isRenamed } = this.subject;
    if (isRenamed && range[row] > 0) {
      this.byId[kernel[row] | 0] ??= collectiveOf(process.kernels.get(kernel[row])?.symbol ?? '') ?? '';
      return this.byId[kernel[row] | 0];
    }
    const index = name[row] | 0;
    this.byName[index] ??= collectiveOf(process.names.at(index)) ?? '';
    return this.byName[index];
  }
}
