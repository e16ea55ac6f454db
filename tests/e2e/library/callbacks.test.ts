import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CaptureBytes } from '../../../src/capture/header.js';
import { JournalFollower } from '../../../src/capture/journal/follow.js';
import { Journal } from '../../../src/capture/journal/journal.js';
import { BLOCK_HEADER_BYTES, BlockField, FILE_HEADER_BYTES } from '../../../src/capture/journal/layout.js';
import { decodeLaunch, type LaunchBlock } from '../../../src/capture/metadata.js';
import { CallbackError, TracedRun, type TraceEvent } from '../../../src/library/index.js';
import { hasDispatchTable } from '../../support/captured-calls.js';
import { buildApp, keepingJournal, PATIENCE_MS, runtimesWithCallback, trace } from '../../support/index.js';
import { around, eventsOf, newRun, steps } from '../../support/library.js';

const ofType = <Type extends TraceEvent['type']>(events: TraceEvent[], wanted: Type) =>
  events.filter((event): event is TraceEvent & { type: Type } => event.type === wanted);

describe.each(runtimesWithCallback)('HIP $version', (runtime) => {
  test('a call is delivered with its arguments while the program is blocked in it', async () => {
    const { run, folder, stdout } = newRun([await buildApp('wait_for_file', { runtime }), 'go']);
    const events: TraceEvent[] = [];
    const operations = ['hipMalloc', 'hipLaunchKernel', 'hipStreamSynchronize', 'hipSetDevice'];
    const callback = (event: TraceEvent) => {
      events.push(event);
      if (event.operation === 'hipStreamSynchronize') writeFileSync(join(folder, 'go'), '');
    };
    expect(await run.subscribe('HIP_RUNTIME_API', callback, operations).start()).toEqual({
      exitCode: 0,
      signal: null,
      verdict: { complete: true, problems: [] },
    });
    const [pid, memory, stream] = stdout().split(' ').map(BigInt);
    expect(steps(events)).toEqual(around(...operations));
    expect(events[0]).toMatchObject({ pid: Number(pid), threadId: Number(pid), args: { size: 4096n } });
    expect(events[2]).toMatchObject({ args: { numBlocks: { x: 3, y: 2, z: 1 }, stream } });
    // HIP's callback shows no results.
    if (!hasDispatchTable(runtime)) return;
    expect(events[1]).toMatchObject({ result: 'hipSuccess', outputs: { ptr: memory } });
    expect(events[7]).toMatchObject({ result: 'hipErrorInvalidDevice', args: { deviceId: 99 } });
  });

  test('HIP_STREAM follows a stream from its creation to its end', async () => {
    const { events, stdout } = await eventsOf(
      ['HIP_STREAM'],
      [await buildApp('wait_for_file', { runtime }), '.'],
    );
    const sets = around(...Array(3).fill('HIP_STREAM_SET'));
    expect(steps(events)).toEqual(['none HIP_STREAM_CREATE', ...sets, 'none HIP_STREAM_DESTROY']);
    for (const event of events)
      expect(event).toMatchObject({ streamId: 1, handle: BigInt(stdout().split(' ')[2]) });
  });
});

test("each thread's calls and ranges come in its own order", async () => {
  const app = await buildApp('nested_threads', { link: ['hip', 'roctx'] });
  const { events, stdout } = await eventsOf(['HIP_RUNTIME_API', 'MARKER_CORE_API'], [app, '2000']);
  const step = around(
    ...'roctxRangePushA hipGetDevice roctxRangePushA hipSetDevice roctxRangePop roctxMarkA roctxRangePop'.split(
      ' ',
    ),
  );
  const threads = stdout().trim().split('\n').map(Number);
  expect(threads).toHaveLength(4);
  for (const thread of threads) {
    const own = events.filter((event) => 'threadId' in event && event.threadId === thread);
    expect(steps(own).join()).toBe(Array(2000).fill(step).join());
  }
});

test('a range enters and exits once, even if another thread stops it', async () => {
  const { events } = await eventsOf(
    ['MARKER_CORE_RANGE_API'],
    [await buildApp('roctx_calls', { link: ['roctx'] })],
  );
  const phases = (message: string) =>
    ofType(events, 'marker').flatMap((event) => (event.message === message ? [event.phase] : []));
  for (const message of ['outer', 'inner', 'mark', 'handed over'])
    expect(phases(message)).toEqual(['enter', 'exit']);
});

test('kernels, copies, allocations and code objects are those that the GPU saw', async () => {
  const kinds = ['KERNEL_DISPATCH', 'MEMORY_COPY', 'MEMORY_ALLOCATION', 'CODE_OBJECT', 'HSA_CORE_API'];
  const { events, gpuLog, stdout } = await eventsOf(kinds, [await buildApp('round_trip')]);
  const truth = gpuLog().find((entry) => entry.op === 'dispatch' && entry.name.includes('work'));
  const [enqueued, completed] = ['ENQUEUE', 'COMPLETE'].map((step) =>
    events.find(
      (event) =>
        'kernelName' in event && event.kernelName === 'work(char*)' && event.operation.endsWith(step),
    ),
  );
  const symbol = ofType(events, 'symbol').find(({ symbol }) => symbol === '_Z4workPc.kd');
  expect(symbol).toMatchObject({ address: truth?.op === 'dispatch' && BigInt(truth.kernel_object) });
  expect([enqueued, completed]).toMatchObject([
    { operation: 'KERNEL_DISPATCH_ENQUEUE', kernelId: symbol?.kernelId },
    { operation: 'KERNEL_DISPATCH_COMPLETE', kernelId: symbol?.kernelId, grid: { x: 1, y: 1, z: 1 } },
  ]);
  expect(ofType(events, 'codeObject')).toContainEqual(
    expect.objectContaining({
      action: 'load',
      codeObjectId: symbol?.codeObjectId,
      uri: expect.stringContaining('round_trip'),
    }),
  );
  // The GPU's work arrives in no promised order.
  expect(ofType(events, 'copy').sort((a, b) => Number(a.startNs - b.startNs))).toMatchObject([
    { operation: 'MEMORY_COPY_HOST_TO_DEVICE', bytes: 3 << 20 },
    { operation: 'MEMORY_COPY_DEVICE_TO_HOST', bytes: 3 << 20 },
  ]);
  expect(steps(ofType(events, 'memory').filter(({ address }) => address === BigInt(stdout())))).toEqual([
    'none MEMORY_ALLOCATION_ALLOCATE',
    'none MEMORY_ALLOCATION_FREE',
  ]);
  expect(steps(events)).toContain('exit hsa_executable_freeze');
});

test.each([
  ['CODE_OBJECT', 'one_kernel', 'none CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER'],
  ['SCRATCH_MEMORY', 'scratch', 'none SCRATCH_MEMORY_ALLOC'],
  ['HIP_COMPILER_API', 'one_kernel', 'enter __hipRegisterFunction'],
  ['HSA_AMD_EXT_API', 'one_kernel', 'exit hsa_amd_memory_pool_allocate'],
])('%s can be had alone', async (kind, app, step) => {
  const { events } = await eventsOf([kind], [await buildApp(app)]);
  expect(steps(events)).toContain(step);
  expect(new Set(events.map((event) => event.kind))).toEqual(new Set([kind]));
});

test('the program ends while a callback blocks this thread, and nothing is lost', async () => {
  const calls = 100_000;
  const { run, folder } = newRun([await buildApp('call_loop'), `${calls}`, 'count']);
  const returned = () => Number(readFileSync(join(folder, 'count')).readBigUInt64LE());
  let [received, returnedMeanwhile] = [0, 0];
  run.subscribe('HIP_RUNTIME_API', () => {
    if (received++ > 0) return;
    // No time limit of Vitest's can end a blocked thread.
    for (const end = Date.now() + PATIENCE_MS; returnedMeanwhile < calls && Date.now() < end; ) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      returnedMeanwhile = returned();
    }
  });
  expect((await run.start()).verdict.complete).toBe(true);
  expect([returnedMeanwhile, received]).toEqual([calls, 2 * calls]);
});

test('promises are awaited one by one, and failures are reported after the end', async () => {
  const { run } = newRun([await buildApp('call_loop'), '5']);
  const order: string[] = [];
  run.subscribe('HIP_RUNTIME_API', ({ phase }) => {
    order.push(phase);
    if (phase === 'exit') throw new Error('thrown');
    return setTimeout(5).then(() => Promise.reject(new Error(`rejected ${order.push('settled')}`)));
  });
  const error = await run.start().catch((error) => error);
  expect(error).toBeInstanceOf(CallbackError);
  expect(error).toMatchObject({ failures: 10, cause: { message: 'rejected 2' }, result: { exitCode: 0 } });
  expect(order).toEqual(Array(5).fill(['enter', 'settled', 'exit']).flat());
});

test('a program that is killed in a call has entered it, and the verdict says so', async () => {
  const { run } = newRun([await buildApp('wait_for_file'), 'never']);
  const events: TraceEvent[] = [];
  run.subscribe('HIP_RUNTIME_API', (event) => events.push(event) && run.kill('SIGKILL'), [
    'hipStreamSynchronize',
  ]);
  const result = await run.start();
  expect(result).toMatchObject({ exitCode: null, signal: 'SIGKILL', verdict: { complete: false } });
  expect(new Set(result.verdict.problems.map(({ kind }) => kind))).toEqual(new Set(['killed']));
  expect(steps(events)).toEqual(['enter hipStreamSynchronize']);
});

test.each([
  ['kill -34 $$', { exitCode: null, signal: 'signal 34' }],
  ['kill -PIPE $$', { exitCode: null, signal: 'SIGPIPE' }],
  ['exit 34', { exitCode: 34, signal: null }],
])('the end of `%s` is told as it was', async (script, ending) => {
  expect(await newRun(['sh', '-c', script]).run.start()).toMatchObject(ending);
});

test("runs at the same time keep apart, follow a program's children, and leave nothing open", async () => {
  const app = await buildApp('call_loop');
  const loop = (count: number) =>
    eventsOf(['HIP_RUNTIME_API'], ['sh', '-c', `"$0" ${count}; "$0" ${count}`, app]);
  await loop(1);
  const before = readdirSync('/proc/self/fd').length;
  const runs = await Promise.all([loop(3), loop(7)]);
  expect(runs.map(({ events }) => [events.length, new Set(events.map(({ pid }) => pid)).size])).toEqual([
    [12, 2],
    [28, 2],
  ]);
  // Each has its standard output open until the test ends.
  expect(readdirSync('/proc/self/fd')).toHaveLength(before + runs.length);
});

test('mistakes are typed errors', async () => {
  const failing = (code: string, text: string) =>
    expect.objectContaining({ name: 'TracingError', code, message: expect.stringContaining(text) });
  const { run, folder } = newRun(['touch', 'ran']);
  const nothing = () => {};
  expect(() => run.subscribe('HIP_RUNTIM_API', nothing)).toThrow(failing('UNKNOWN_KIND', 'HIP_RUNTIME_API?'));
  expect(() => run.subscribe(5, nothing, ['hipMaloc'])).toThrow(failing('UNKNOWN_OPERATION', 'hipMalloc?'));
  run.subscribe('hip_runtime_api', nothing);
  expect(() => run.subscribe(5, nothing)).toThrow(failing('ALREADY_SUBSCRIBED', 'HIP_RUNTIME_API'));
  const result = run.start();
  expect(() => run.subscribe('OMPT', nothing)).toThrow(failing('ALREADY_STARTED', 'before start()'));
  await expect(run.start()).rejects.toEqual(failing('ALREADY_STARTED', 'new TracedRun'));
  expect((await result).verdict.problems).toMatchObject([{ kind: 'untraced' }]);
  expect(existsSync(join(folder, 'ran'))).toBe(true);

  for (const [command, cwd, text] of [
    [[], folder, 'array of words'],
    [['./none'], folder, 'does not exist'],
    [['./ran'], folder, 'not executable'],
    [['./ran/below'], folder, 'does not exist'],
    [['true'], join(folder, 'none'), 'not a folder'],
  ] as const) {
    await expect(new TracedRun(command, { cwd }).start()).rejects.toEqual(failing('CANNOT_RUN', text));
  }
});

test('a capture is followed to its end, however often a block was caught half written', async () => {
  const run = await trace(
    ['--hip-trace', '-f', 'capture'],
    keepingJournal([await buildApp('call_loop'), '500']),
  );
  const whole = readFileSync(run.file('.journal'));
  const launchBytes = whole.readUInt32LE(FILE_HEADER_BYTES + BlockField.Bytes);
  const launchAt = FILE_HEADER_BYTES + BLOCK_HEADER_BYTES;
  const launch = decodeLaunch(whole.subarray(launchAt, launchAt + launchBytes)) as LaunchBlock;
  const growing = join(run.folder, 'growing');
  writeFileSync(growing, whole.subarray(0, launchAt + launchBytes));
  const journal = new Journal(new CaptureBytes(growing), { launch });
  const follower = new JournalFollower(journal);
  let ended = 0;
  for (let at = launchAt + launchBytes; at < whole.length; at += 16) {
    appendFileSync(growing, whole.subarray(at, at + 16));
    for (const { next } of follower.advance(at + 16 >= whole.length)) {
      for (let it = next(); it; it = next())
        if (it.what === 'ended' && launch.operations[it.batch.operation[0]].name === 'hipGetDevice') ended++;
    }
  }
  journal.close();
  expect(ended).toBe(500);
});
