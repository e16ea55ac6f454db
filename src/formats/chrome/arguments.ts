import type { ByteWriter } from '../../base/bytes/byte-writer';
import { Phrase, PhraseCache } from '../../base/bytes/phrase';
import type { Process } from '../../model/trace';
import { NO_STRING, type PrintedArguments, printedArguments } from '../rocprofv3/arguments';

const QUOTE = 0x22;

interface Signature extends PrintedArguments {
  /** What comes before each value. */
  readonly leads: readonly Phrase[];
  /** The most bytes that all take, without the text of strings. */
  readonly room: number;
}

/** Writes a call's arguments as one member: `"args":"size=64, flags=0"`. */
export class ArgumentsMember {
  private readonly signatures: (Signature | undefined)[];
  private readonly strings: PhraseCache;

  constructor(
    private readonly out: ByteWriter,
    private readonly process: Process,
  ) {
    this.signatures = process.operations.map(() => undefined);
    this.strings = new PhraseCache((name) => JSON.stringify(process.names.at(name)).slice(1, -1));
  }

  /** The call's `bytes` of arguments lie at `call` in `source`. Arguments that were not kept are left out. */
  write(operation: number, source: DataView, call: number, bytes: number): void {
    const { out } = this;
    const { list, leads, size, room } = this.signatures[operation] ?? this.describe(operation);
    if (size === 0 || bytes !== size) return;
    let at = out.reserve(room);
    for (let index = 0; index < list.length; index++) {
      at = leads[index].put(out.view, at);
      const string = list[index].stringIndex(source, call);
      if (string === NO_STRING) at = list[index].put(out.view, at, source, call);
      else {
        out.commit(at);
        out.phrase(this.strings.get(string));
        at = out.reserve(room);
      }
    }
    out.view.setUint8(at, QUOTE);
    out.commit(at + 1);
  }

  private describe(operation: number): Signature {
    const { list, size } = printedArguments(this.process.operations[operation]);
    const leads = list.map(
      ({ name }, index) =>
        new Phrase(`${index === 0 ? ',"args":"' : ', '}${JSON.stringify(name).slice(1, -1)}=`),
    );
    const room = list.reduce((sum, { room }, index) => sum + leads[index].length + room, 1);
    this.signatures[operation] = { list, leads, size, room };
    return this.signatures[operation];
  }
}
