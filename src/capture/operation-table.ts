import { argumentLayout } from '../model/arguments';
import type { Operation } from '../model/operation';

/** What the decoder needs to know of a capture's operations, laid out for its inner loops. */
export class OperationTable {
  /** How many cells an operation's arguments take. */
  readonly argumentCells: Uint32Array;
  /** The cells among them that hold a text id. */
  readonly textCells: readonly (readonly number[])[];

  constructor(readonly list: readonly Operation[]) {
    const layouts = list.map(argumentLayout);
    this.argumentCells = Uint32Array.from(layouts, ({ size }) => size / 4);
    this.textCells = list.map(({ parameters }, id) =>
      layouts[id].offsets
        .filter((_, index) => parameters[index].type.kind === 'text')
        .map((at) => at / 4 + 2),
    );
  }
}
