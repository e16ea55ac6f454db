// What is kept of each call: its thread, nesting, return value and arguments.
import { beforeAll, describe, expect, test } from 'vitest';
import { enumName } from '../../../src/model/catalog/enums.js';
import { type CapturedCall, capturedCalls, hasDispatchTable } from '../../support/captured-calls.js';
import { buildApp, runtimesWithCallback, tempFolder, trace, untraced } from '../../support/index.js';

const words = (...values: bigint[]) => new Uint8Array(BigUint64Array.from(values).buffer);

describe.each(runtimesWithCallback)('HIP $version', (runtime) => {
  const seesResults = hasDispatchTable(runtime);
  const ifSeen = <T>(value: T) => (seesResults ? value : undefined);
  let app: string;
  let calls: CapturedCall[];
  let printed: {
    memory: string;
    stream: string;
    elapsed: number;
    main: number;
    worker: number;
    seen: object;
  };

  const named = (name: string) => calls.filter((call) => call.name === name);
  const values = (call: CapturedCall) => call.arguments?.map(({ value }) => value);

  beforeAll(async () => {
    app = await buildApp('arguments', { runtime, link: ['hip'] });
    const run = await trace(['--hip-trace'], [app]);
    expect(run.exitCode, run.stderr).toBe(0);
    calls = capturedCalls(run);
    printed = JSON.parse(run.stdout);
  });

  test('the program sees the same results, last error and errno, and no string leaks', async () => {
    expect(printed.seen).toEqual(JSON.parse((await untraced([app])).stdout).seen);
    expect(printed.seen).toMatchObject({ errors: [2, 2, 0], errno: 33, leaks: 0 });
  });

  test('each call has its thread and the next correlation id', () => {
    expect(calls.map(({ correlation }) => correlation)).toEqual(calls.map((_, index) => index + 1));
    expect(calls.map(({ thread }) => thread)).toEqual(
      calls.map(({ name }) => (name === 'hipPeekAtLastError' ? printed.worker : printed.main)),
    );
  });

  test('a call that HIP makes itself is nested in ours', () => {
    const [outer] = named('hipMemAllocHost');
    const nested = calls.filter(({ ancestor }) => ancestor !== 0);
    // From 6.1 on, this one calls the other directly.
    expect(nested.map((call) => [call.name, call.ancestor, values(call)])).toEqual(
      seesResults ? [] : [['hipHostMalloc', outer.correlation, [values(outer)?.[0], 96n, 0]]],
    );
    expect(values(outer)?.[1]).toBe(96n);
  });

  test('a return value is the real one or unknown', () => {
    const results = named('hipMalloc').map(({ result }) => enumName('hipError_t', result));
    expect(results).toEqual(['hipSuccess', 'hipErrorOutOfMemory', 'hipErrorInvalidValue'].map(ifSeen));
    expect(calls.filter(({ result }) => Number.isNaN(result))).toEqual(seesResults ? [] : calls);
  });

  test('an output is kept only after a success', () => {
    const kept = named('hipMalloc').map((call) => [call.arguments?.[0].result, call.arguments?.[1].value]);
    expect(kept).toEqual([
      [ifSeen(BigInt(printed.memory)), 4096n],
      [undefined, 1n << 60n],
      [undefined, 1n],
    ]);
  });

  test('a string is copied at the call', () => {
    expect(named('hipModuleLoad').map((call) => values(call)?.[1])).toEqual([
      '/nowhere/first',
      '/nowhere/other',
    ]);
    expect(named('hipModuleGetFunction').map(values)).toEqual([[0n, 0n, null]]);
  });

  test('structs by value, a negative number and a stream', () => {
    expect(named('hipMemset3DAsync').map(values)).toEqual([
      [words(BigInt(printed.memory), 64n, 32n, 4n), -7, words(16n, 2n, 1n), BigInt(printed.stream)],
    ]);
  });

  test('floats, given and stored', () => {
    expect(named('hipTexRefSetMipmapLevelClamp').map(values)).toEqual([[0n, 0.5, -2.25]]);
    expect(named('hipEventElapsedTime')[0].arguments?.[0].result).toBe(ifSeen(Math.fround(printed.elapsed)));
  });

  test('a struct that is returned', () => {
    expect(printed.seen).toMatchObject({ format: [1, 2, 3, 4, 2] });
    const kept = named('hipCreateChannelDesc').map((call) => ({
      given: values(call),
      returned: [0, 4, 8, 12, 16].map((at) => call.bytes.readInt32LE(at)),
    }));
    expect(kept).toEqual(seesResults ? [{ given: [1, 2, 3, 4, 2], returned: [1, 2, 3, 4, 2] }] : []);
  });

  test('none is kept under -f csv', async () => {
    // The capture is deleted at the end, so a second name is made for it while it grows.
    const folder = tempFolder();
    const script = '"$0" && ln "$1"/*.capture kept.capture';
    const run = await trace(
      ['--hip-trace', '-f', 'csv', '--tmp-dir', folder],
      ['sh', '-c', script, app, folder],
    );
    expect(run.exitCode, run.stderr).toBe(0);
    const bare = capturedCalls(run);
    expect(bare.map(({ name }) => name)).toEqual(calls.map(({ name }) => name));
    expect(bare.filter(({ bytes }) => bytes.length > 0)).toEqual([]);
  });
});
