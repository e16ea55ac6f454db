import type { ByteBuffer } from '../../base/bytes/byte-writer';
import { NUMBER_BYTES, putInteger, putUint64 } from '../../base/bytes/decimal';
import { Phrase, type PhraseCache } from '../../base/bytes/phrase';
import { hasWideResult } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import type { Operation } from '../../model/operation';
import { NO_STRING, type PrintedArgument, printedArguments } from '../rocprofv3/arguments';

const RETVAL = '],"retval":{"uint64_t_retval":';
const AFTER_ARGUMENTS = new Phrase(`"}${RETVAL}`);
const NO_ARGUMENTS = new Phrase(`,"args":[${RETVAL}`);
const RESULT = new Phrase('","result":"');
const NULL = new Phrase('null');
const CLOSING_BRACE = 0x7d;

/** Writes the `args` and `retval` of one function's calls, after a comma. */
export class CallValues {
  private readonly list: readonly PrintedArgument[];
  /** Everything between the values. */
  private readonly leads: Phrase[];
  private readonly size: number;
  private readonly room: number;
  private readonly isVoid: boolean;
  private readonly isWide: boolean;

  /** `texts` are the process's names, escaped. */
  constructor(
    operation: Operation,
    private readonly texts: PhraseCache,
  ) {
    ({ list: this.list, size: this.size } = printedArguments(operation));
    this.leads = this.list.map(({ type, name }, i) => {
      const open = JSON.stringify({ type: type.mangled, name, value: '' }).slice(0, -'"}'.length);
      return new Phrase(`${i === 0 ? ',"args":[' : '"},'}${open}`);
    });
    this.room = this.list.reduce(
      (sum, { room, output }, i) => sum + this.leads[i].length + room + RESULT.length + (output?.room ?? 0),
      NO_ARGUMENTS.length + NUMBER_BYTES,
    );
    this.isVoid = operation.returns.kind === 'void';
    this.isWide = hasWideResult(operation);
  }

  /** `source` is a view of `batch.bytes`. */
  write(out: ByteBuffer, batch: Batch<'calls'>, row: number, source: DataView): void {
    const { list, leads } = this;
    const call = batch.argumentsAt[row] | 0;
    const result = batch.result[row];
    const kept = batch.argumentsSize[row] === this.size;
    const count = kept ? list.length : 0;
    let at = out.reserve(this.room);
    let { view } = out;
    for (let i = 0; i < count; i++) {
      const argument = list[i];
      at = leads[i].put(view, at);
      const string = argument.stringIndex(source, call);
      if (string === NO_STRING) {
        at = argument.put(view, at, source, call);
      } else {
        const text = this.texts.get(string);
        out.commit(at);
        at = out.reserve(text.length + this.room);
        view = out.view;
        at = text.put(view, at);
      }
      if (argument.output !== undefined && result === 0 && !argument.isNull(source, call)) {
        at = argument.output.put(view, RESULT.put(view, at), source, call + argument.outputOffset);
      }
    }
    at = (count > 0 ? AFTER_ARGUMENTS : NO_ARGUMENTS).put(view, at);
    if (this.isVoid) at = putInteger(view, at, 0);
    else if (Number.isNaN(result) || (this.isWide && !kept)) at = NULL.put(view, at);
    else if (this.isWide)
      at = putUint64(view, at, source.getUint32(call + 4, true), source.getUint32(call, true));
    else at = putInteger(view, at, result >>> 0);
    view.setUint8(at, CLOSING_BRACE);
    out.commit(at + 1);
  }
}
