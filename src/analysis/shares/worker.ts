// A thread that helps with a large analysis. It opens the captures of one task at a time.
import { takeTasks } from '../../base/threads';
import type { ProcessSource } from '../../capture/packed/read';
import { exchangesOf } from '../job/exchanges';
import type { ExchangesData } from './exchanges';
import type { Order, WorkerData } from './parallel';
import { reopened, reopenedProcesses } from './reopen';
import { runTask } from './tasks';

takeTasks((data: WorkerData | ExchangesData, order: unknown) => {
  if (data.name === 'exchanges')
    return reopenedProcesses(order as ProcessSource[]).map(({ process }) =>
      exchangesOf(process, data.tmpFolder),
    );
  const { directions, input } = order as Order;
  return runTask(data.name, reopened(directions, data.naming), data.terms, input);
});
