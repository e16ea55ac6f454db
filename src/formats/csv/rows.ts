// What the writers of trace rows share. A cell is laid together with the comma after it.
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { NUMBER_BYTES, putInteger, type TimestampPrinter } from '../../base/bytes/decimal';
import { Phrase, PhraseCache } from '../../base/bytes/phrase';
import { textCell } from '../../base/text/csv-cell';
import { type AgentIndex, agentLabel } from '../../model/agent';
import type { Batch, Table } from '../../model/batch';
import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';

/** The open files of one table's domains. */
export type Outs = ReadonlyMap<Domain, ByteWriter>;

/** Writes the headers when it is made, and then each record to the file of its domain. */
export interface Rows<T extends Table> {
  write(batch: Batch<T>): void;
}

/** Room for any cell that is a number, a time or an address. */
export const CELL_BYTES = NUMBER_BYTES + 1;

const COMMA = 0x2c;
const NEWLINE = 0x0a;

export function putNumber(view: DataView, at: number, value: number): number {
  const end = putInteger(view, at, value);
  view.setUint8(end, COMMA);
  return end + 1;
}

export function putTime(view: DataView, at: number, clock: TimestampPrinter, offset: number): number {
  const end = clock.put(view, at, offset);
  view.setUint8(end, COMMA);
  return end + 1;
}

/** Turns the last cell's comma into the end of the line. */
export function endRow(out: ByteWriter, at: number): void {
  out.view.setUint8(at - 1, NEWLINE);
  out.commit(at);
}

export const NO_AGENT = new Phrase('"",');

export class AgentCells {
  private readonly cells: Phrase[];

  constructor({ agents }: Process, index: AgentIndex) {
    this.cells = agents.map((agent) => new Phrase(`"${agentLabel(agent, index).join(' ')}",`));
  }

  /** `agent` is an index into `Process.agents`, or NaN. */
  get(agent: number): Phrase {
    return agent < this.cells.length ? this.cells[agent | 0] : NO_AGENT;
  }
}

/** By operation, the two cells that open a row of a copy, an allocation or scratch. */
export function operationCells({ operations }: Process): PhraseCache {
  return new PhraseCache((id) => `${textCell(operations[id].kind)},${textCell(operations[id].name)},`);
}
