// Reads our JSON with a strict parser that keeps 64-bit integers exact.
import { readFileSync } from 'node:fs';
import { isInteger, parse } from 'lossless-json';

/** Every integer is a bigint, and only a number with a fraction or an exponent is a number. */
// biome-ignore lint/suspicious/noExplicitAny: schemas/results.schema.json gives the shape, and tests enforce it
export type Parsed = any;

/** Refuses bytes that are not UTF-8, and anything that either of two parsers refuses. */
export function parseJson(bytes: Uint8Array | string): Parsed {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  const text = typeof bytes === 'string' ? bytes : decoder.decode(bytes);
  JSON.parse(text);
  return parse(text, null, (number) => (isInteger(number) ? BigInt(number) : Number(number)));
}

/** The one process of a `*_results.json` or `*_config.json`. */
export function readResults(path: string): Parsed {
  const processes = parseJson(readFileSync(path))['rocprofiler-sdk-tool'];
  if (processes.length !== 1) throw new Error(`${path} has ${processes.length} processes`);
  return processes[0];
}

/** The function or operation of a buffer record, looked up as AMD's validators do. */
export function operationName({ strings }: Parsed, { kind, operation }: Parsed): string {
  return strings.buffer_records[kind].operations[operation];
}

/** The records of one array of `buffer_records`, each with the `name` that the CSV files show. */
export function namedRecords(results: Parsed, array: string): Parsed[] {
  const mapOf = (entries: Parsed[]) => new Map(entries.map(({ key, value }) => [key, value]));
  const messages = mapOf(results.strings.marker_api);
  const renames = mapOf(results.strings.correlation_id.external);
  return results.buffer_records[array].map((record: Parsed) => {
    const { correlation_id: ids, dispatch_info: dispatch } = record;
    const shown = dispatch
      ? (renames.get(ids.external) ?? results.kernel_symbols[dispatch.kernel_id].formatted_kernel_name)
      : array === 'marker_api'
        ? messages.get(ids.internal)
        : undefined;
    return { ...record, name: shown ?? operationName(results, record) };
  });
}
