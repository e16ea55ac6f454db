// Call stacks in a capture of version 2: through the packer and the export's threads, damaged, and as stored.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import { frameText } from '../../../src/model/stacks/stacks';
import { recordCount } from '../../../src/model/trace';
import { projectRoot } from '../../setup/cache.mjs';
import { damagingPacked } from '../../support/damage/damage-packed.js';
import { fuzz } from '../../support/damage/fuzz.js';
import { unpack } from '../../support/damage/packed.js';
import { buildApp, tempFolder, trace } from '../../support/index.js';
import { loggingSymbolizer, stacksIn } from '../../support/symbols.js';

const STORED = join(projectRoot, 'tests/fixtures/capture-stacks/stacks_results.capture');
const FLAGS = ['--call-stacks', '--hip-runtime-trace'];
const SOURCE = readFileSync(join(projectRoot, 'tests/apps/distinct_stacks.c'), 'utf8').split('\n');

let app: string;
beforeAll(async () => {
  app = await buildApp('distinct_stacks', { flags: ['-O0', '-g'], link: ['hip'] });
});

test('the packer and the threads of an export share one look-up, and every stack is kept', async () => {
  // Enough bytes for a packer, and enough records for a second thread.
  const [stacks, rounds] = [4096, 30];
  const symbolizer = loggingSymbolizer();
  const command = [app, `${stacks * rounds}`, '12'];
  const run = await trace([...FLAGS, '-f', 'capture', 'pftrace', 'json'], command, { env: symbolizer.env });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(symbolizer.binaries().filter((name) => name === 'distinct_stacks')).toHaveLength(1);
  const spelled = stacksIn(run.file('.capture'), 'calls').stacks.map((frames) =>
    frames
      .filter((frame) => frame.function === 'descend')
      .reduce((sum, { line }, bit) => sum + (SOURCE[line - 1].endsWith('// one') ? 1 << bit : 0), 0),
  );
  expect(spelled.filter((number, call) => number !== call % stacks)).toEqual([]);
  expect(spelled).toHaveLength(stacks * rounds);
});

test('outputs that show no stacks need no symbols', async () => {
  const symbolizer = loggingSymbolizer();
  const run = await trace([...FLAGS, '--stats', '-f', 'csv', 'otf2'], [app, '2', '2'], {
    env: symbolizer.env,
  });
  expect([run.exitCode, run.csv('hip_api_trace').length, symbolizer.log()]).toEqual([0, 2, '']);
});

test('a stored capture still has its stacks', () => {
  const { stacks, notes } = stacksIn(STORED, 'calls');
  const lines = stacks.map((frames) => frames.map(frameText).join(';'));
  expect(`${[...lines, ...notes].join('\n')}\n`).toBe(readFileSync(join(STORED, '../stacks.txt'), 'utf8'));
});

test('read as the manual says, it has the same frames', () => {
  const { index, plain } = unpack(STORED);
  const { count = 0, pages = [] } = index.processes[0].stacks ?? {};
  const { texts, frames } = JSON.parse(plain(index.frames ?? pages[0]).toString());
  const page = plain(pages[0]);
  const words = Array.from({ length: page.length / 4 }, (_, at) => page.readUInt32LE(4 * at));
  const first = words.slice(count + words[0], count + words[1]).map((number) => frames[number]);
  expect(first.map(([, name, file, line]) => [texts[name], texts[file], line])).toEqual(
    stacksIn(STORED, 'calls').stacks[0].map((frame) => [frame.function, frame.file, frame.line]),
  );
});

test.each(['frames', 'page'])('damage to its %s costs the stacks alone, and is told', (part) => {
  const { file, start, index } = unpack(STORED);
  const place = part === 'frames' ? index.frames : index.processes[0].stacks?.pages[0];
  file[start + (place?.offset ?? 0) + 5] ^= 1;
  const path = join(tempFolder(), 'damaged.capture');
  writeFileSync(path, file);
  const [whole, damaged] = [STORED, path].map((each) => openCapture(each));
  expect(damaged.problems.map(({ kind }) => kind)).toEqual(['damaged']);
  expect(recordCount(damaged.processes[0])).toBe(recordCount(whole.processes[0]));
  expect(stacksIn(path, 'calls').stacks.flat()).toEqual([]);
  for (const each of [whole, damaged]) each.close();
});

test('a row whose stack is past the last is refused', () => {
  const path = join(tempFolder(), 'edited.capture');
  damagingPacked(STORED, (index) => Object.assign(index.processes[0].stacks ?? {}, { count: 2 }))(
    path,
    [].values(),
  );
  expect(() => stacksIn(path, 'calls')).toThrow(/is damaged/);
});

test('damage that passes the checksums is refused, or gives stacks that every writer takes', () =>
  fuzz(damagingPacked(STORED), 1, 25));
