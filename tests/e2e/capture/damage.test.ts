// Journals that are cut or corrupt, and programs that overwrite the tracer's memory.
import { copyFileSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { BLOCK_HEADER_BYTES, FILE_HEADER_BYTES } from '../../../src/capture/journal/layout';
import type { LaunchBlock } from '../../../src/capture/metadata';
import { openCapture } from '../../../src/capture/open';
import { connect } from '../../../src/formats/sqlite/connect.js';
import { recordCount } from '../../../src/model/trace';
import {
  blocksIn,
  damagingJournal,
  editJson,
  HOSTILE_TEXT,
  type RawBlock,
  rewrite,
  sampleCapture,
} from '../../support/damage/damage.js';
import { fuzz } from '../../support/damage/fuzz.js';
import { expectScribblingSurvived, SCRIBBLE_TARGETS } from '../../support/damage/scribbling.js';
import { rocprofTs, tempFolder, untraced } from '../../support/index.js';

let sample: string;
beforeAll(async () => {
  sample = await sampleCapture();
});

function convertEdited(edit: (blocks: RawBlock[]) => void, flags: string[] = []) {
  const cwd = tempFolder();
  rewrite(sample, join(cwd, 'edited.capture'), edit);
  return untraced([rocprofTs, 'convert', 'edited.capture', ...flags], { cwd });
}

function read(path: string) {
  const { processes, problems, close } = openCapture(path);
  close();
  return { records: processes.map(recordCount), problems: problems.map(({ kind }) => kind) };
}

test('a capture cut anywhere gives its whole blocks, and says so', () => {
  const [cut, whole] = ['cut', 'whole'].map((name) => join(tempFolder(), name));
  copyFileSync(sample, cut);
  const blocks = blocksIn(sample);
  let end = statSync(sample).size;
  for (let kept = blocks.length - 1; kept > 0; kept--) {
    const { length } = blocks[kept].payload;
    end -= BLOCK_HEADER_BYTES + Math.ceil(length / 8) * 8;
    if (kept > 4 && kept < blocks.length - 4 && length <= 16) continue;
    rewrite(sample, whole, (all) => all.splice(kept));
    const expected = read(whole);
    expect(expected.problems).toContain('cut');
    for (const into of [BLOCK_HEADER_BYTES + length - 1, BLOCK_HEADER_BYTES, 3]) {
      truncateSync(cut, end + into);
      expect(read(cut)).toEqual(expected);
    }
  }
  for (const size of [end - 8, FILE_HEADER_BYTES, FILE_HEADER_BYTES - 1, 1]) {
    truncateSync(cut, size);
    expect(() => read(cut)).toThrow(/is cut .* Copy it again/);
  }
});

test('damage that passes the checksums is refused, or gives sane rows that every writer takes', () =>
  fuzz(damagingJournal(sample), 10, 15));

test('a first block of the wrong shape is refused in one line', async () => {
  const run = await convertEdited(([launch]) =>
    editJson<object>(launch, (json) => Object.assign(json, { operations: [null] })),
  );
  expect(run.exitCode).toBe(1);
  expect(run.stderr).toMatch(/^.*edited.capture is cut or damaged in its first block.*\n$/);
});

test('a last block of the wrong shape costs no record', () => {
  const path = join(tempFolder(), 'edited.capture');
  rewrite(sample, path, (blocks) =>
    editJson<object>(blocks[blocks.length - 1], (json) => Object.assign(json, { ending: 7 })),
  );
  expect(read(path)).toEqual({ records: read(sample).records, problems: ['damaged', 'cut'] });
});

test('a named pipe is refused, and not waited for', async () => {
  const pipe = join(tempFolder(), 'pipe');
  await execa`mkfifo ${pipe}`;
  expect((await untraced([rocprofTs, 'convert', pipe])).stderr).toContain('is not a file or a folder');
});

test('the names of operations and parameters stay text', async () => {
  const rename = ({ operations, settings }: LaunchBlock): void => {
    Object.assign(settings, { file: '../../out' });
    for (const operation of operations.filter(({ name }) => name === 'hipMalloc')) {
      for (const named of [operation, ...operation.parameters, operation.parameters[1].type])
        Object.assign(named, { name: HOSTILE_TEXT });
    }
  };
  const run = await convertEdited(
    ([launch]) => editJson(launch, rename),
    ['-f', 'csv', 'json', 'chrome', 'rocpd'],
  );
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.csv('out_hip_api_trace').filter((row) => row.Function === HOSTILE_TEXT)).toHaveLength(8);
  for (const ending of ['results.json', 'chrome.json']) {
    const parsed = JSON.parse(readFileSync(run.file(ending), 'utf8'));
    expect(JSON.stringify(parsed)).toContain(JSON.stringify(HOSTILE_TEXT));
  }
  const database = connect(run.file('.db'), { readonly: true });
  const count = (view: string) =>
    database.prepare(`SELECT count(*) FROM ${view} WHERE name = ?`).pluck().get(HOSTILE_TEXT);
  expect([count('regions'), count('rocpd_arg')]).toEqual([8, 16]);
  database.close();
});

test.each(SCRIBBLE_TARGETS)('a program that scribbles on its %s ends, and any loss is reported', (target) =>
  expectScribblingSurvived(target, 1),
);
