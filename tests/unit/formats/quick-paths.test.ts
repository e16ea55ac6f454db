// The readers scan plain records as bytes, and give all others to a tolerant parser. Both must say the same.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openTraces } from '../../../src/formats/read';
import { saved } from '../../support/subcommands';

const SEEDED = { seed: 12, numRuns: 40 };

const calls = fc.record({
  origin: fc.constantFrom(0n, 4_756_949_814_658n, 2n ** 53n - 5000n, 1_700_000_000_999_999_001n),
  rows: fc.array(
    fc.record({
      message: fc.string({ unit: fc.constantFrom(...'ab 09,;"\\é漢{}[]:'), maxLength: 24 }),
      thread: fc.integer({ min: 1, max: 3 }),
      start: fc.bigInt(0n, 10_000n),
      duration: fc.bigInt(1n, 10_000n),
    }),
    { minLength: 1, maxLength: 60, size: 'max' },
  ),
});

const ranges = calls.map(({ origin, rows }) =>
  rows.map(({ message, thread, start, duration }, i) => ({
    ...{ message: `m${message}`, thread, id: i + 1 },
    // The last digit keeps them from looking rounded.
    ...{ start: (origin + start) | 1n, end: origin + start + duration + 1n },
  })),
);

async function read(name: string, text: string) {
  const { trace } = await openTraces([saved(name, text)]);
  const [{ names, originNs, read }] = trace.processes;
  const rows = [];
  for (const { length, name, thread, correlation, start, end } of read('calls')) {
    for (let row = 0; row < length; row++) {
      rows.push({
        ...{ message: names.at(name[row]), thread: thread[row], id: correlation[row] },
        ...{ start: originNs + BigInt(start[row]), end: originNs + BigInt(end[row]) },
      });
    }
  }
  trace.close();
  return rows;
}

test.each([
  ['plain', ',', '\n'],
  ['plain, with CRLF', ';', '\r\n'],
  ['padded, which only the tolerant parser takes', ', ', '\n'],
])('CSV rows that are %s', (_, separator, lineEnd) =>
  fc.assert(
    fc.asyncProperty(ranges, async (rows) => {
      const lines = [
        'Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp'.split(' '),
        ...rows.map(({ message, thread, id, start, end }) => [
          ...['"MARKER_CORE_RANGE_API"', `"${message.replaceAll('"', '""')}"`],
          ...[1, thread, id, start, end],
        ]),
      ];
      const text = lines.map((cells) => cells.join(separator) + lineEnd).join('');
      expect(await read('run_marker_api_trace.csv', text)).toEqual(rows);
    }),
    SEEDED,
  ),
);

test.each([
  ['compact', ',', ''],
  ['indented', ',\n\t', ''],
  ['given an escape, which only the tolerant parser takes', ',', '"note":"\\n",'],
])('JSON records that are %s', (_, comma, extra) =>
  fc.assert(
    fc.asyncProperty(ranges, async (rows) => {
      const strings = {
        buffer_records: [{ kind: 'MARKER_CORE_RANGE_API', operations: ['roctxThreadRangeA'] }],
        marker_api: rows.map(({ id, message }) => ({ key: id, value: message })),
      };
      const records = rows.map(({ thread, id, start, end }) => {
        const members = [
          ...['"kind":0', '"operation":0', `"correlation_id":{"internal":${id}}`, `"thread_id":${thread}`],
          ...[`"start_timestamp":${start}`, `"end_timestamp":${end}`],
        ];
        return `{${extra}${(thread === 2 ? members.toReversed() : members).join(comma)}}`;
      });
      const process = `"strings":${JSON.stringify(strings)},"buffer_records":{"marker_api":[${records.join(comma)}]}`;
      expect(await read('run_results.json', `{"rocprofiler-sdk-tool":[{${process}}]}`)).toEqual(rows);
    }),
    SEEDED,
  ),
);
