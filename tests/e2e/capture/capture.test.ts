// Reading a capture back, whole or not.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import { buildApp, tempFolder, trace } from '../../support/index.js';

const CALLS = 200_000;
let whole: Buffer;

beforeAll(async () => {
  const env = { MY_TOKEN: 'hunter2', HIP_FORCE_DEV_KERNARG: '0' };
  const run = await trace(['--hip-trace', '-f', 'capture'], [await buildApp('call_loop'), String(CALLS)], {
    env,
  });
  whole = readFileSync(run.file('.capture'));
});

function read(bytes: Buffer) {
  const path = join(tempFolder(), 'copy.capture');
  writeFileSync(path, bytes);
  const { processes, problems, launcher, close } = openCapture(path);
  const ids: number[] = [];
  for (const batch of processes[0].read('calls')) ids.push(...batch.correlation.subarray(0, batch.length));
  close();
  expect(processes[0].counts.get('HIP_API')).toBe(ids.length);
  return { ids, problems: problems.map(({ kind }) => kind), identities: [launcher, processes[0]] };
}

test('a whole capture has every call, and only the variables that are meant to be kept', () => {
  const { ids, problems, identities } = read(whole);
  expect([ids.length, problems]).toEqual([CALLS, []]);
  for (const { environment } of identities) {
    expect(environment).toHaveProperty('HIP_FORCE_DEV_KERNARG', '0');
    expect(environment).not.toHaveProperty('MY_TOKEN');
  }
  expect(whole.includes('hunter2')).toBe(false);
});

test('a cut capture gives its whole blocks, and says so', () => {
  // A block's size depends on how much its times varied, so half of the file is not half of the calls.
  const [half, most] = [0.5, 0.9].map((share) => read(whole.subarray(0, Math.floor(share * whole.length))));
  for (const { ids, problems } of [half, most]) {
    expect(problems).toEqual(['cut']);
    expect(ids.every((id, index) => id === index + 1)).toBe(true);
  }
  expect(half.ids.length).toBeGreaterThan(0);
  expect(most.ids.length).toBeGreaterThan(half.ids.length);
});

test('one flipped bit costs its block and no other, and is reported', () => {
  const damaged = Buffer.from(whole);
  damaged[damaged.length >> 1] ^= 1;
  const { ids, problems } = read(damaged);
  expect(problems).toEqual(['damaged']);
  expect([ids[0], ids.at(-1)]).toEqual([1, CALLS]);
  expect(ids.filter((id, index) => index > 0 && id !== ids[index - 1] + 1).length).toBeLessThanOrEqual(1);
});

test('other files are refused by name', () => {
  expect(() => read(Buffer.from('"Domain","Function"\n'))).toThrow(
    /copy.capture is not a rocprof-ts capture/,
  );
  expect(() => read(whole.subarray(0, 100))).toThrow(/cut or damaged in its index/);
  const newer = Buffer.from(whole);
  newer.writeUInt32LE(99, 12);
  expect(() => read(newer)).toThrow(/version 99.*Update rocprof-ts/);
});
