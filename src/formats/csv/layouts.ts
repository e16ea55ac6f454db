// The columns of each `*_trace` file.
import { PhraseCache } from '../../base/bytes/phrase';
import { textCell } from '../../base/text/csv-cell';
import { type AgentIndex, agentLabel } from '../../model/agent';
import type { Column, Table } from '../../model/batch';
import { type Domain, isFree } from '../../model/operation';
import type { Process } from '../../model/trace';
import {
  ADDRESS,
  cell,
  type Part,
  type RecordLayout,
  RecordPrinter,
  type Spelled,
  text,
} from '../rocprofv3/record-printer';
import { EVENT_COLUMNS, eventCells } from './events';
import { MPI_COLUMNS, mpiCells } from './mpi';

/** By heading. A key with commas in it has several headings, and its part lays all their cells. */
export type Columns<T extends Table> = Readonly<Record<string, Part<T> | RecordLayout<T>>>;

const LDS_BLOCK_BYTES = 512;
const NO_AGENT = '""';

const TIMES = { Start_Timestamp: cell('start'), End_Timestamp: cell('end') } as const;
const ID_AND_TIMES = { Correlation_Id: cell('correlation'), ...TIMES } as const;

export function columnsOf(domain: Domain, process: Process, agentIndex: AgentIndex): Columns<Table> {
  const { operations, agents, names } = process;
  const label = (agent: number): string =>
    agents[agent] ? `"${agentLabel(agents[agent], agentIndex).join(' ')}"` : NO_AGENT;
  const agent = (column: Column<Table>): Part<Table> => text([column], label);
  const kind = text(['operation'], (id) => textCell(operations[id].kind));
  const operation = text(['operation'], (id) => textCell(operations[id].name));
  const name = text(['name'], (index) => textCell(names.at(index)));
  const size = text(['operation', 'size'], (id, bytes) => (isFree(operations[id]) ? 0 : known(bytes)));

  switch (domain) {
    case 'KERNEL_DISPATCH':
      return {
        ...{ Kind: '"KERNEL_DISPATCH"', Agent_Id: agent('agent'), Queue_Id: cell('queue') },
        ...{ Stream_Id: cell('stream'), Thread_Id: cell('thread'), Dispatch_Id: cell('id') },
        ...{ Kernel_Id: cell('kernel'), Kernel_Name: name, ...ID_AND_TIMES },
        'LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count': resources(process),
        Workgroup_Size_X: cell('workgroupX'),
        Workgroup_Size_Y: cell('workgroupY'),
        Workgroup_Size_Z: cell('workgroupZ'),
        ...{ Grid_Size_X: cell('gridX'), Grid_Size_Y: cell('gridY'), Grid_Size_Z: cell('gridZ') },
      };
    case 'MEMORY_COPY':
      return {
        ...{ Kind: kind, Direction: operation, Stream_Id: cell('stream') },
        ...{ Source_Agent_Id: agent('sourceAgent'), Destination_Agent_Id: agent('agent'), ...ID_AND_TIMES },
      };
    case 'MEMORY_ALLOCATION':
      return {
        ...{ Kind: kind, Operation: operation },
        Agent_Id: text(['operation', 'agent'], (id, owner) =>
          isFree(operations[id]) ? NO_AGENT : label(owner),
        ),
        ...{ Allocation_Size: size, Address: ['"', ADDRESS, '"'], ...ID_AND_TIMES },
      };
    case 'SCRATCH_MEMORY':
      return {
        ...{ Kind: kind, Operation: operation, Agent_Id: agent('agent'), Queue_Id: cell('queue') },
        ...{ Thread_Id: cell('thread'), Alloc_Flags: cell('flags'), ...TIMES, Allocation_Size: size },
      };
    default: {
      const event: Spelled<'calls'> = {
        columns: ['operation', 'result', 'argumentsSize'],
        write: (out, batch, row) => out.text(eventCells(process, batch, row, agentIndex)),
      };
      return {
        ...{ Domain: kind, Function: name, Process_Id: `${process.pid}`, Thread_Id: cell('thread') },
        ...ID_AND_TIMES,
        ...(EVENT_COLUMNS[domain] && { [EVENT_COLUMNS[domain].join()]: event }),
        ...(domain === 'MPI_API' && { [MPI_COLUMNS.join()]: mpiCells(process) }),
      };
    }
  }
}

export function printerOf(domain: Domain, process: Process, agentIndex: AgentIndex): RecordPrinter<Table> {
  const cells = Object.values(columnsOf(domain, process, agentIndex)).flatMap((parts) => [',', parts].flat());
  return new RecordPrinter([...cells.slice(1), '\n'], process.originNs, '');
}

const known = (value: number | undefined): number | string => (Number.isNaN(value) ? '' : (value ?? ''));

/** A kernel has these for every grid, so they have a cache of their own. */
function resources({ kernels }: Process): Spelled<'dispatches'> {
  const cells = new PhraseCache((id, privateBytes) => {
    const kernel = kernels.get(id);
    const lds = kernel && Math.ceil(kernel.groupBytes / LDS_BLOCK_BYTES) * LDS_BLOCK_BYTES;
    return [lds, privateBytes, kernel?.vgprs, kernel?.accumVgprs, kernel?.sgprs].map(known).join();
  });
  return {
    columns: ['kernel', 'privateBytes'],
    write: (out, { kernel, privateBytes }, row) => out.phrase(cells.get(kernel[row], privateBytes[row])),
  };
}
