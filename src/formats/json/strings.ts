import type { ByteWriter } from '../../base/bytes/byte-writer';
import { Phrase } from '../../base/bytes/phrase';
import type { Batch } from '../../model/batch';
import type { Process, RunSettings } from '../../model/trace';
import { type ExternalIds, hasMessage } from '../rocprofv3/external-ids';
import { bufferKinds, callbackKinds } from '../rocprofv3/kinds';
import { array, escapedNames, type Members, object, Separator, writeValue } from './stream';

const [KEY, VALUE, END] = ['{"key":', ',"value":"', '"}'].map((text) => new Phrase(text));

/** `strings`. `renames` is absent without `--kernel-rename`. */
export function stringTables(
  process: Process,
  { sources }: RunSettings,
  markers: Iterable<Batch<'calls'>>,
  renames?: ExternalIds,
): Members {
  return {
    callback_records: (out) => out.text(JSON.stringify(callbackKinds(process))),
    buffer_records: (out) => out.text(JSON.stringify(bufferKinds(process))),
    // Renaming alone follows ranges too, but does not record them.
    marker_api:
      sources.includes('marker') || process.counts.has('MARKER_API')
        ? (out) => writeMessages(process, markers, out)
        : [],
    correlation_id: object({ external: array(renames?.byText() ?? [], ([value, key]) => ({ key, value })) }),
    counters: { dimension_ids: [] },
    pc_sample_instructions: [],
    pc_sample_comments: [],
    att_filenames: [],
    code_object_snapshot_filenames: [''],
  };
}

/** An entry for each mark and range, closed or not. */
function writeMessages(process: Process, markers: Iterable<Batch<'calls'>>, out: ByteWriter): void {
  const comma = new Separator(out);
  const texts = escapedNames(process);
  const listed = process.operations.map(hasMessage);
  out.text('[');
  for (const { length, operation, correlation, name } of markers) {
    for (let row = 0; row < length; row++) {
      if (!listed[operation[row] | 0]) continue;
      comma.next();
      out.phrase(KEY);
      out.integer(correlation[row]);
      out.phrase(VALUE);
      out.phrase(texts.get(name[row]));
      out.phrase(END);
    }
  }
  for (const { operation, correlation, name } of process.unfinished) {
    if (!hasMessage(operation)) continue;
    comma.next();
    writeValue(out, { key: correlation, value: name });
  }
  out.text(']');
}
