// Reads the collectives of one process from its kernels. RCCL's calls or PyTorch's operators name their communicators.
import { isUntimed } from '../../model/batch';
import type { Process } from '../../model/trace';
import { CollectiveLaunches, type Request } from '../kernels/collective-launches';
import { collectiveOf, UNKNOWN_COLLECTIVE } from '../kernels/collective-names';
import { GrowingColumns } from './columns';
import type { ExchangeTables } from './exchange-tables';

const HOLDS_ALL = ['all-reduce', 'all-gather', 'reduce-scatter', 'barrier', UNKNOWN_COLLECTIVE];
const KERNEL = ['start', 'end', 'enqueued', 'thread', 'lane', 'kernel'] as const;

export function readRccl(process: Process, tables: ExchangeTables, tmpFolder: string): void {
  const names: string[] = [];
  for (const [id, { symbol }] of process.kernels) {
    const collective = collectiveOf(symbol);
    if (collective) names[id] = collective;
  }
  if (names.length === 0) return;
  const kernels = kernelsOf(process, names).sortedBy('start');
  const requests = new Array<Request | undefined>(kernels.length);
  if (CollectiveLaunches.canTell(process)) {
    const launches = new CollectiveLaunches(process, tmpFolder);
    for (let row = 0; row < kernels.length; row++) {
      if (kernels.enqueued[row] >= 0)
        launches.addKernel(names[kernels.kernel[row]], kernels.thread[row], kernels.enqueued[row], row);
    }
    launches.finish((request, row) => {
      requests[row] = request;
    });
  }
  const hasGroups = requests.some((request) => request?.group);
  const communicators = new Map<string | number, { readonly index: number; count: number }>();
  for (let row = 0; row < kernels.length; row++) {
    const { collective = names[kernels.kernel[row]], group, ranks = Number.NaN } = requests[row] ?? {};
    // Only two ranks take part in a send. A kernel without a group among others was launched before the trace began.
    if (collective.includes('send/receive') || (hasGroups && !group)) continue;
    let communicator = communicators.get(group || kernels.lane[row]);
    if (!communicator) {
      const key = `RCCL ${group || `stream ${communicators.size}`}`;
      const index = tables.addCommunicator({ key, library: 'RCCL', size: ranks, isGuessed: !group });
      communicator = { index, count: 0 };
      communicators.set(group || kernels.lane[row], communicator);
    }
    const at = tables.collectives.addRow();
    const { columns } = tables.collectives;
    columns.communicator[at] = communicator.index;
    columns.sequence[at] = communicator.count++;
    columns.holdsAll[at] = HOLDS_ALL.includes(collective) ? 1 : 0;
    columns.enqueued[at] = kernels.enqueued[row];
    columns.arrival[at] = kernels.start[row];
    columns.waitStart[at] = kernels.start[row];
    columns.departure[at] = kernels.end[row];
    columns.thread[at] = kernels.thread[row];
  }
}

/** The timed dispatches of the kernels whose ids are in `names`. */
function kernelsOf(process: Process, names: readonly string[]): GrowingColumns<(typeof KERNEL)[number]> {
  const found = new GrowingColumns(KERNEL);
  for (const batch of process.read('dispatches')) {
    for (let row = 0; row < batch.length; row++) {
      if (names[batch.kernel[row] | 0] === undefined || isUntimed(batch, row)) continue;
      const at = found.addRow();
      const { columns } = found;
      columns.start[at] = batch.start[row];
      columns.end[at] = batch.end[row];
      columns.enqueued[at] = batch.enqueued[row];
      columns.thread[at] = batch.thread[row];
      columns.kernel[at] = batch.kernel[row];
      columns.lane[at] = batch.stream[row] >= 0 ? batch.stream[row] : -batch.queue[row] || 0;
    }
  }
  return found;
}
