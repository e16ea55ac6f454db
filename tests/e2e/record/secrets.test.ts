// Keys and passwords reach no file and no log, unless they are asked for.
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { CaptureBytes } from '../../../src/capture/header.js';
import { Journal } from '../../../src/capture/journal/journal.js';
import { encodeLaunch } from '../../../src/capture/metadata.js';
import { readPacked } from '../../../src/capture/packed/read.js';
import { writeCapture } from '../../../src/capture/packed/write.js';
import { buildApp, type Run, rocprofTs, trace, untraced } from '../../support/index.js';
import { keepingJournal } from '../../support/run.js';

const SECRET = 's3cr3t';
const env = { AMD_LLM_API_KEY: SECRET, AMD_PROXY: `http://me:${SECRET}@proxy`, AMD_PLAIN: 'kept' };
let command: string[];

beforeAll(async () => {
  const app = await buildApp('paced_ranges', { link: ['roctx'] });
  // The program reads only its first argument as a count, and would wait before any other.
  command = keepingJournal([app, `3 --api-key ${SECRET} --max-tokens 512`]);
});

const leaksOf = (run: Run): string[] =>
  run.files().filter((name) => `${name}${readFileSync(join(run.folder, name), 'latin1')}`.includes(SECRET));

test('no file, name or message has them', async () => {
  const formats = ['-f', 'capture', 'csv', 'json', 'pftrace', 'rocpd', 'otf2', '--output-config'];
  const flags = [...formats, '-o', '%arg5%_%arg2%%env{AMD_LLM_API_KEY}%', '--manifest', 'manifest.json'];
  const run = await trace([...flags, '--log-level', 'info'], command, { env });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(leaksOf(run)).toEqual([]);
  expect((await untraced(['grep', '-rl', '--include=*_run.info', SECRET, run.folder])).exitCode).toBe(1);
  expect(run.stderr).not.toContain(SECRET);
  // These two are compressed, and their readers proper would hide a secret.
  const journal = new Journal(new CaptureBytes(run.file('.journal'))).finish();
  for (const { launcher, processes, close } of [
    journal,
    readPacked(new CaptureBytes(run.file('.capture'))),
  ]) {
    for (const who of [launcher, ...processes]) {
      expect(who.command.at(-1)).toBe('3 --api-key REDACTED --max-tokens 512');
      expect(who.environment).toMatchObject({
        AMD_LLM_API_KEY: 'REDACTED',
        AMD_PROXY: 'http://REDACTED@proxy',
        AMD_PLAIN: 'kept',
      });
    }
    close();
  }
});

test.each([[['--echo', '--', 'app', '--token', SECRET]], [[`--token=${SECRET}`, '--', 'app']]])(
  '%j prints none',
  async (words) => {
    const { stdout, stderr } = await untraced([rocprofTs, ...words]);
    expect(stdout + stderr).toContain('REDACTED');
    expect(stdout + stderr).not.toContain(SECRET);
  },
);

test('--record-environment keeps them, and files that merely hold them do not pass them on', async () => {
  const run = await trace(['--record-environment', '-o', 'run', '-f', 'capture', 'json', 'rocpd'], command, {
    env,
  });
  const baselineOf = async (path: string) => (await untraced([rocprofTs, 'report', '--json', path])).stdout;
  expect(leaksOf(run)).toEqual(['run.journal', 'run_results.db', 'run_results.json']);
  expect(await baselineOf(run.file('.capture'))).toContain(SECRET);

  // As the first release wrote it: with the secrets, and with no word that they were asked for.
  const journal = new Journal(new CaptureBytes(run.file('.journal')));
  const { launch } = journal;
  const old = join(run.folder, 'old_results.capture');
  const fd = openSync(old, 'w');
  const settings = { ...launch.settings, keepsSecrets: undefined };
  writeCapture(journal.finish(), encodeLaunch({ ...launch, settings }), fd, run.folder);
  closeSync(fd);
  journal.close();
  for (const path of [old, run.file('.db'), run.file('results.json')]) {
    expect(await baselineOf(path)).toContain('REDACTED');
    const converted = await untraced([rocprofTs, 'convert', path, '-o', '%argv%', '-f', 'json', 'pftrace']);
    expect(converted.files()).toHaveLength(2);
    expect(leaksOf(converted)).toEqual([]);
  }
});
