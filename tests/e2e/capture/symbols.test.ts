// Names and lines of native frames, against what the program says of itself with `__func__` and `__LINE__`.
import { copyFileSync, mkdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { findFrames } from '../../../src/capture/symbols/binary';
import type { Frame } from '../../../src/model/stacks/stacks';
import { projectRoot } from '../../setup/cache.mjs';
import {
  buildApp,
  findRuntime,
  keepingJournal,
  type Run,
  type RunOptions,
  rocprofTs,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { pathWith } from '../../support/path.js';
import { loadedNow, loggingSymbolizer, stacksIn } from '../../support/symbols.js';
import { linkFlags } from '../../support/toolchain.js';

const SOURCE = join(projectRoot, 'tests/apps/own_lines.cpp');
const FLAGS = ['--call-stacks', '--hip-runtime-trace'];
const GCC = ['g++', '-O2'];
const CLANG = ['clang++-19', '-O2'];

const build = (compiler: string[], ...flags: string[]) =>
  buildApp('own_lines', {
    compiler,
    flags: [`-ffile-prefix-map=${projectRoot}=/source`, ...flags],
    link: ['hip'],
  });
const withLines = () => build(GCC, '-gdwarf-5');
/** Neither tool, and no ROCm that might have one. */
const withoutTools = () => ({ env: { PATH: pathWith(['node', 'sh', 'ln']), ROCM_PATH: undefined } });

function copyOf(app: string, folder = tempFolder()): string {
  mkdirSync(folder, { recursive: true });
  copyFileSync(app, join(folder, 'app'));
  return join(folder, 'app');
}

/** The program's own frames on the stack of each allocation, and those that it printed. */
function outcomeOf(run: Run, path = run.file('.capture')) {
  expect(run.exitCode, run.stderr).toBe(0);
  const { stacks, notes } = stacksIn(path, 'calls');
  const program = stacks[0][0].binary;
  // The first is `_start`.
  const own = stacks.map((frames) => frames.filter(({ binary }) => binary === program).slice(1));
  return { own, notes, printed: run.stdout.trim().split('\n') };
}

const traced = async (command: string[], options?: RunOptions) =>
  outcomeOf(await trace([...FLAGS, '-f', 'capture'], command, options));

const bareName = (frame: Frame) => /\w*(?=[<(]|$)/.exec(frame.function.replace(/^.*::/, ''))?.[0];
const asPrinted = (frames: Frame[]) => frames.map((frame) => `${bareName(frame)}:${frame.line}`).join(' ');
const isBare = (frame: Frame) => !frame.function && !frame.file && !frame.line && frame.address;

test.each([
  [GCC, ['-gdwarf-5']],
  [GCC, ['-gdwarf-4', '-no-pie', '-gz', '-Wl,--build-id=none']],
  [CLANG, ['-gdwarf-5', '-no-pie']],
  [CLANG, ['-gdwarf-4']],
])('%j %j: every function and line is as the program says, by both tools', async (compiler, flags) => {
  const app = await build(compiler, ...flags);
  const { own, notes, printed } = await traced([app]);
  expect(own.map(asPrinted)).toEqual(printed);
  expect(notes).toEqual([]);
  expect(new Set(own.flat().map(({ file }) => file))).toEqual(new Set(['/source/tests/apps/own_lines.cpp']));
  expect(own[2].map(({ isInlined }) => isInlined)).toEqual([false, false, false, true, true]);
  expect(own[4][1].function).toBe('void shapes::split<int>(int)');
  expect(own[3][1].function).toBe('cloned(unsigned long, int)');
  const buildId = /Build ID: (\w+)/.exec(execaSync`readelf -n ${app}`.stdout)?.[1] ?? '';
  expect(own[0][0].binary).toEqual({ path: expect.stringMatching(/own_lines$/), buildId });

  const addr2line = execaSync`which addr2line`.stdout;
  const addresses = [...new Set(own.flat().map(({ address }) => address ?? 0))].sort((a, b) => a - b);
  const { frames } = findFrames(loadedNow(app, buildId), addresses, { paths: [addr2line], deadlineMs: 1e9 });
  const again = own.map((stack) =>
    stack.flatMap(({ address = 0, isInlined }) => (isInlined ? [] : frames[addresses.indexOf(address)])),
  );
  expect(again.map(asPrinted)).toEqual(printed);
});

test("a launch has its line, above the kernel's stub", async () => {
  const source = readFileSync(join(projectRoot, 'tests/apps/one_kernel.hip'), 'utf8').split('\n');
  const app = await buildApp('one_kernel', { flags: ['-g', '-O0'] });
  const run = await trace(['--call-stacks', '-f', 'capture'], [app]);
  const [frames] = stacksIn(run.file('.capture'), 'dispatches').stacks;
  expect(frames.slice(-2)).toMatchObject([
    { function: 'run', line: source.findIndex((text) => text.includes('<<<')) + 1 },
    { function: '__device_stub__nothing(int*)' },
  ]);
});

test('with no tool, functions have their names, parts and clones too', async () => {
  const app = await withLines();
  expect(execaSync`nm ${app}`.stdout).toMatch(/cloned.*\.constprop[\s\S]*split.*\.cold/);
  const { own, notes } = await traced([app], withoutTools());
  expect(own.slice(2).map((frames) => frames.map((frame) => frame.function))).toEqual([
    ['main', 'exported', 'hidden(unsigned long)'],
    ['main', 'cloned(unsigned long, int)'],
    ['main', 'void shapes::split<int>(int)', 'rare(unsigned long)'],
  ]);
  expect(notes).toEqual([expect.stringMatching(/own_lines.*neither llvm-symbolizer nor addr2line/)]);
});

test('a stripped function is not given to the exported one before it, and no tool is started', async () => {
  const app = await build(GCC, '-s', '-rdynamic', '-fno-toplevel-reorder');
  const symbolizer = loggingSymbolizer();
  const { own, notes } = await traced([app], { env: symbolizer.env });
  expect(own[2].map((frame) => frame.function)).toEqual(['main', 'exported', '']);
  expect(notes).toEqual([expect.stringMatching(/own_lines: no line information\. Compile with -g/)]);
  expect(symbolizer.binaries()).not.toContain('own_lines');
});

test.each([
  ['a build id', ['-gdwarf-5']],
  ['none', ['-gdwarf-4', '-no-pie', '-gz', '-Wl,--build-id=none']],
])('a debug link of a program with %s leads to its lines, unless it is stale', async (_, flags) => {
  const app = copyOf(await build(GCC, ...flags));
  const inFolder = execaSync({ cwd: dirname(app) });
  mkdirSync(join(dirname(app), '.debug'));
  inFolder`objcopy --only-keep-debug app .debug/app.debug`;
  inFolder`objcopy --strip-all --add-gnu-debuglink=.debug/app.debug app`;
  const { own, printed } = await traced([app]);
  expect(own.map(asPrinted)).toEqual(printed);

  inFolder`objcopy --only-keep-debug ${await build(CLANG, ...flags)} .debug/app.debug`;
  expect((await traced([app])).own.flat().every(isBare)).toBe(true);
});

test('paths stay text', async () => {
  const folder = join(tempFolder(), `a "b' $(c) d:x86_64\n-é`);
  mkdirSync(folder);
  const source = join(folder, 'own:7 lines.cpp');
  copyFileSync(SOURCE, source);
  const object = join(tempFolder(), 'own_lines.o');
  execaSync`g++ -O2 -g -c ${source} -o ${object}`;
  const app = join(folder, 'app');
  execaSync`g++ ${object} -o ${app} ${linkFlags(findRuntime(), ['hip'])}`;
  for (const tool of ['llvm-symbolizer-19', 'addr2line']) {
    const { own, printed } = await traced([app], { env: { PATH: pathWith(['node', tool]) } });
    expect(own.map(asPrinted)).toEqual(printed);
    expect(own[1][2].file).toBe(source);
  }
});

describe('a program that is no longer what ran has only addresses', () => {
  const plain = ['-gdwarf-4', '-no-pie', '-gz', '-Wl,--build-id=none'];

  test.each([
    ['rebuilt after its last call', '-a', ['-gdwarf-5'], /changed since/],
    ['rebuilt before its first call', '-b', ['-gdwarf-5'], /(changed|deleted).* since/],
    ['rebuilt after its last call, with no build id', '-a', plain, /changed since/],
    ['rebuilt before its first call, with no build id', '-b', plain, /(changed|deleted).* since/],
  ])('%s', async (_, when, flags, note) => {
    const app = copyOf(await build(GCC, ...flags));
    const other = copyOf(await build(CLANG, ...flags));
    const { own, notes } = await traced([app, when, `mv ${other} ${app}`]);
    expect(own.flat().every(isBare)).toBe(true);
    expect(notes).toEqual([expect.stringMatching(note)]);
  });

  test('deleted, or touched with no build id, before its journal is read', async () => {
    for (const [flags, change, note] of [
      [['-gdwarf-5'], (app: string) => rmSync(app), /app: deleted/],
      [plain, (app: string) => utimesSync(app, 1, 1), /app: changed/],
    ] as const) {
      const app = copyOf(await build(GCC, ...flags));
      const run = await trace([...FLAGS, '-f', 'capture'], keepingJournal([app]));
      change(app);
      const { own, notes } = outcomeOf(run, run.file('.journal'));
      expect(own.flat().every(isBare)).toBe(true);
      expect(notes).toEqual([expect.stringMatching(note)]);
    }
  });
});

test('a capture reads the same with no program and no tools', async () => {
  const app = copyOf(await withLines());
  const run = await trace([...FLAGS, '-f', 'capture', 'pftrace', '-o', 'a'], keepingJournal([app]));
  const ofJournal = stacksIn(run.file('.journal'), 'calls');
  rmSync(app);
  const converted = await untraced(
    [rocprofTs, 'convert', run.file('.capture'), '-f', 'pftrace', '-d', '.', '-o', 'a'],
    withoutTools(),
  );
  const perfetto = readFileSync(converted.file('.pftrace'));
  expect(perfetto.equals(readFileSync(run.file('.pftrace')))).toBe(true);
  expect(stacksIn(run.file('.capture'), 'calls')).toEqual(ofJournal);
});

test('processes share one look-up, which is not told of a debuginfod server', async () => {
  const app = await withLines();
  const symbolizer = loggingSymbolizer();
  const run = await trace([...FLAGS, '-f', 'capture', 'json'], ['sh', '-c', '"$0" && "$0"', app], {
    env: { ...symbolizer.env, DEBUGINFOD_URLS: `file://${tempFolder()}` },
  });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(symbolizer.binaries().filter((name) => name === basename(app))).toHaveLength(1);
  expect(symbolizer.log()).not.toContain('file://');
});

test('doctor names the symbolizer', async () => {
  const symbolizer = loggingSymbolizer();
  const doctor = [rocprofTs, 'doctor', await withLines()];
  expect((await untraced(doctor, { env: symbolizer.env })).stdout).toContain(
    `symbolizer: ${symbolizer.path}\n`,
  );
});
