// A thread that helps with a large analysis. It opens the captures of one share at a time.
import { takeTasks } from '../../base/threads';
import type { WorkerData } from './parallel';
import { withReopened } from './reopen';
import { runTask } from './tasks';

takeTasks(({ name, terms, naming, shares }: WorkerData, index) =>
  withReopened(shares[index], naming, (share) => runTask(name, share, terms)),
);
