// results.json of traces that are held in memory, read back by a strict parser.
import { existsSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files.js';
import { writeJson } from '../../../src/formats/json/write.js';
import type { OutputOptions } from '../../../src/formats/output-options.js';
import { writeContext } from '../../support/made-up/memory-context.js';
import { AGENTS } from '../../support/made-up/memory-machine.js';
import { memoryTrace, type PlainProcess, randomProcess, SEEDED } from '../../support/made-up/memory-trace.js';
import { namedRecords, operationName, type Parsed, readResults } from '../../support/readers/json.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { tempFolder } from '../../support/temp.js';

const RENAME = { kernelNames: { mangled: false, truncate: false, rename: true } };
const folder = tempFolder();

function write(plain: PlainProcess, options: Partial<OutputOptions> = {}): string {
  const trace = memoryTrace(plain);
  const context = writeContext(trace, folder, options);
  writeJson(trace.processes[0], new OutputFiles(context.destination.prefix), context);
  return `${context.destination.prefix}_results.json`;
}

function results(plain: PlainProcess, options?: Partial<OutputOptions>): Parsed {
  const path = write(plain, options);
  expect(schemaErrors(readFileSync(path, 'utf8'))).toEqual([]);
  return readResults(path);
}

const integers = (...values: (number | undefined)[]): bigint[] => values.map((value) => BigInt(value ?? 0));

test('every record of a random trace comes back exactly', () => {
  const property = fc.property(
    randomProcess.filter(({ calls }) => calls.length > 0),
    (plain) => {
      const json = results(plain, { stats: true });
      const nodeOf = ({ handle }: Parsed) =>
        handle === 0n
          ? undefined
          : Number(json.agents.find(({ id }: Parsed) => id.handle === handle).node_id);
      const shared = (record: Parsed) => [
        ...[record.start_timestamp - plain.originNs, record.end_timestamp - plain.originNs],
        ...[record.thread_id, record.correlation_id.internal],
      ];
      const found = (array: string, rest: (record: Parsed) => unknown[]) =>
        namedRecords(json, array).map((record) => [...shared(record), ...rest(record)]);
      const wanted = <T extends { start: number; end: number; thread?: number; correlation?: number }>(
        records: readonly T[],
        rest: (record: T) => unknown[],
      ) => records.map((it) => [...integers(it.start, it.end, it.thread, it.correlation), ...rest(it)]);

      for (const domain of ['HIP_API', 'HSA_API', 'MARKER_API']) {
        const calls = plain.calls.filter((call) => (call.domain ?? 'HIP_API') === domain);
        expect(found(domain.toLowerCase(), (it) => [it.name, it.correlation_id.ancestor])).toEqual(
          wanted(calls, (it) => [it.name, ...integers(it.ancestor)]),
        );
        const stats = json.summary.find((it: Parsed) => it.domain === domain)?.stats;
        const durations = calls.map(({ start, end }) => BigInt(end - start));
        expect([stats?.count ?? 0n, stats?.sqr ?? 0n]).toEqual([
          BigInt(calls.length),
          durations.reduce((sum, duration) => sum + duration ** 2n, 0n),
        ]);
      }
      expect(
        found('kernel_dispatch', ({ dispatch_info: info, stream_id }) => [
          ...[
            nodeOf(info.agent_id),
            stream_id.handle,
            info.queue_id.handle,
            info.kernel_id,
            info.dispatch_id,
          ],
          ...[info.private_segment_size, info.group_segment_size],
          ...[...Object.values(info.workgroup_size), ...Object.values(info.grid_size)],
        ]),
      ).toEqual(
        wanted(plain.dispatches, (it) => [
          AGENTS[it.agent ?? 0].nodeId,
          ...integers(it.stream, it.queue, it.kernel, it.id, it.privateBytes, it.groupBytes),
          ...integers(it.workgroupX, it.workgroupY, it.workgroupZ, it.gridX, it.gridY, it.gridZ),
        ]),
      );
      expect(
        found('memory_copy', (it) => [it.name, nodeOf(it.src_agent_id), nodeOf(it.dst_agent_id), it.bytes]),
      ).toEqual(
        wanted(plain.copies, (it) => [
          ...[it.operation, AGENTS[it.sourceAgent ?? 0].nodeId, AGENTS[it.agent ?? 0].nodeId],
          ...integers(it.size),
        ]),
      );
      const memory = (prefix: string) => plain.memory.filter(({ operation }) => operation.startsWith(prefix));
      const frees = ({ operation }: { operation: string }) => operation.endsWith('FREE');
      expect(
        found('memory_allocation', (it) => [
          ...[it.name, nodeOf(it.agent_id), it.allocation_size, BigInt(it.address), it.starting_address],
        ]),
      ).toEqual(
        wanted(memory('MEMORY'), (it) => [
          ...[it.operation, frees(it) ? undefined : AGENTS[it.agent ?? 0].nodeId],
          ...integers(frees(it) ? 0 : it.size, it.address, it.address),
        ]),
      );
      expect(found('scratch_memory', (it) => [it.name, it.queue_id.handle, it.allocation_size])).toEqual(
        wanted(memory('SCRATCH'), (it) => [it.operation, ...integers(it.queue, frees(it) ? 0 : it.size)]),
      );
    },
  );
  fc.assert(property, { ...SEEDED, numRuns: 40 });
});

const KERNEL = { operation: 'KERNEL_DISPATCH_COMPLETE', kernel: 1, agent: 1, start: 5, end: 6 };

test('a renamed kernel has the id of the first push of its text, even an empty one', () => {
  const push = (name: string, correlation: number) => ({
    ...{ name, correlation, start: 1, end: 9 },
    domain: 'MARKER_API' as const,
  });
  const plain = {
    calls: [push('step', 3), push('step', 2), push('', 4), push('idle', 5)],
    dispatches: [{ ...KERNEL, range: 3, rangeName: 'step' }, { ...KERNEL, range: 4, rangeName: '' }, KERNEL],
  };
  const externals = ({ buffer_records }: Parsed) =>
    buffer_records.kernel_dispatch.map((it: Parsed) => it.correlation_id.external);
  const renamed = results(plain, RENAME);
  expect(externals(renamed)).toEqual([2n, 4n, 0n]);
  expect(renamed.strings.correlation_id.external).toContainEqual({ key: 5n, value: 'idle' });
  const plainly = results(plain);
  expect([externals(plainly), plainly.strings.correlation_id.external]).toEqual([[0n, 0n, 0n], []]);
});

test('an unknown return value is null, and a negative one has its 32 bits', () => {
  const calls = [Number.NaN, 0, -1].map((result) => ({ name: 'hipFree', start: 1, end: 2, result }));
  const returned = results({ calls }).buffer_records.hip_api.map((it: Parsed) => it.retval.uint64_t_retval);
  expect(returned).toEqual([null, 0n, 2n ** 32n - 1n]);
});

test('a message larger than the output buffer, and any control character, survives', () => {
  const names = ['"\\'.repeat(200_000), String.fromCharCode(...Array(160).keys()), '\u2028\ud800'];
  const calls = names.map((name) => ({ name, domain: 'MARKER_API' as const, start: 1, end: 2 }));
  const json = results({ calls, command: names });
  expect(namedRecords(json, 'marker_api').map(({ name }) => name)).toEqual(names);
  expect(json.metadata.command).toEqual(names);
});

test("the tables of names are complete whatever was traced, under rocprofv3's numbers", () => {
  const json = results({ dispatches: [KERNEL] });
  const named = [
    [1, 0],
    [5, 0],
    [10, 2],
    [14, 0],
    [16, 3],
    [21, 0],
    [22, 2],
    [23, 0],
    [32, 1],
  ];
  expect(named.map(([kind, operation]) => operationName(json, { kind, operation }))).toEqual([
    ...['hsa_init', 'hipApiName', 'MEMORY_COPY_HOST_TO_DEVICE', 'ncclAllGather', 'MEMORY_ALLOCATION_FREE'],
    ...['hipApiName', '__hipRegisterFatBinary', 'rocDecCreateVideoParser', 'roctxThreadRangeA'],
  ]);
  expect(json.strings.callback_records[10].kind).toBe('CODE_OBJECT');
  expect(json.summary).toEqual([]);
});

test('a process without records has no file', () => {
  expect(existsSync(write({}, { file: 'idle' }))).toBe(false);
});

test('the schema notices a key that is missing, extra, mistyped or out of place', () => {
  const text = readFileSync(write({ dispatches: [KERNEL] }), 'utf8');
  for (const wrong of ['"id":0,', '"id":0,"hash":0,"more":0,', '"id":"0","hash":0,', '"hash":0,"id":0,']) {
    expect(schemaErrors(text.replace('"id":0,"hash":0,', wrong)), wrong).toHaveLength(1);
  }
});
