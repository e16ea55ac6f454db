// Lists the collectives and messages of one process, so that it can be compared with other ranks.
import type { Process } from '../../model/trace';
import { type Exchanges, ExchangeTables } from './exchange-tables';
import { readMpi } from './mpi-exchanges';
import { readRccl } from './rccl-exchanges';

export type { CollectiveRows, Communicator, Exchanges, MessageRows, SpanRows } from './exchange-tables';

/** It reads MPI's calls once, and the kernels once if any of them is a collective. */
export function exchangesOf(process: Process, tmpFolder: string): Exchanges {
  const tables = new ExchangeTables();
  readMpi(process, tables);
  readRccl(process, tables, tmpFolder);
  return tables.finish();
}
