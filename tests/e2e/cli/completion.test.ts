// Presses the tab key in real shells.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { rocprofTs, tempFolder, untraced } from '../../support/index.js';

const COMPLETIONS = {
  'rocprof-ts conv': 'rocprof-ts convert',
  'rocprof-ts --memory-c': 'rocprof-ts --memory-copy-trace',
  'rocprof-ts -f csv pf': 'rocprof-ts -f csv pftrace',
  'rocprof-ts -A ty': 'rocprof-ts -A type-relative',
  'rocprof-ts --agent-index=ab': 'rocprof-ts --agent-index=absolute',
  'rocprof-ts --stats=y': 'rocprof-ts --stats=yes',
  'rocprof-ts -d res': 'rocprof-ts -d results',
  'rocprof-ts -i my': 'rocprof-ts -i my jobs.yaml',
  'rocprof-ts -s -- sha256s': 'rocprof-ts -s -- sha256sum',
  'rocprof-ts -- ./app --memory-c': 'rocprof-ts -- ./app --memory-c',
  'rocprof-ts convert rest.c': 'rocprof-ts convert rest.capture',
  'rocprof-ts convert --memory-c': 'rocprof-ts convert --memory-c',
  'rocprof-ts completion z': 'rocprof-ts completion zsh',
  'rocprof-ts ctl api sn': 'rocprof-ts ctl api snapshot',
  'rocprof-ts ctl sn': 'rocprof-ts ctl sn',
  'rocprof-ts list kernel_d': 'rocprof-ts list kernel_dispatch',
  'rp --memory-c': 'rp --memory-copy-trace',
  'conv --memory-c': 'conv --memory-c',
  'conv --mangl': 'conv --mangled-kernels',
  'rocprofv3 --memory-c': 'rocprofv3 --memory-copy-trace',
};

test.each([
  ['bash', ['--norc'], ':'],
  ['zsh', ['-f'], 'bindkey -e'],
  ['zsh', ['-f', '-o', 'complete_aliases'], 'bindkey -e'],
])('%s %j completes flags and values, also under other names', async (shell, flags, keys) => {
  const cwd = tempFolder();
  mkdirSync(join(cwd, 'results'));
  for (const name of ['rest.capture', 'my jobs.yaml']) writeFileSync(join(cwd, name), '');
  const setup = `${keys}; alias rp=rocprof-ts conv='${rocprofTs} convert'; eval "$(rocprof-ts completion ${shell} rocprofv3)"`;
  const env = { HOME: tempFolder(), TERM: 'xterm', PATH: `${dirname(rocprofTs)}:${process.env.PATH}` };
  const typist = join(projectRoot, 'tests/apps/press_tab.py');
  const run = await untraced(['python3', typist, setup, ...Object.keys(COMPLETIONS), '--', shell, ...flags], {
    cwd,
    env,
  });
  expect(
    run.stdout
      .trimEnd()
      .split('\n')
      .map((line) => line.replace(/\/$/, '')),
    run.stderr,
  ).toEqual(Object.values(COMPLETIONS));
});
