// The walk of native frames, beside libgcc's in the same program.
import { copyFileSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import type { Table } from '../../../src/model/batch.js';
import type { Frame } from '../../../src/model/stacks/stacks.js';
import { buildApp, defaultRuntime, type Run, tempFolder, trace } from '../../support/index.js';
import { compileCommand } from '../../support/toolchain.js';

const CUT = 'cut';
const MAX_FRAMES = 8192;

/** Of the rows whose names hold `text`, in order within each thread. Frames have the innermost first. */
function stacksOf(run: Run, table: Table, text: string) {
  const capture = openCapture(run.file('.capture'));
  const rows: { pid: number; id: number; frames: Frame[] }[] = [];
  for (const process of capture.processes) {
    for (const { length, name, stack } of process.read(table)) {
      for (let row = 0; row < length; row++) {
        if (!process.names.at(name[row]).includes(text)) continue;
        const frames = [...(process.stacks?.at(stack[row]) ?? [])].reverse();
        rows.push({ pid: process.pid, id: stack[row], frames });
      }
    }
  }
  capture.close();
  return rows;
}

/** The loader knows a library by a link, whose version is shorter. */
const place = (path: string, address: string) =>
  `${basename(path)
    .replace(/^linux-vdso.*/, '[vdso]')
    .replace(/(-[\d.]+)?\.so\..*/, '')}+${address}`;

const placeOf = ({ kind, binary, address = 0 }: Frame) =>
  kind === 'cut' ? CUT : place(binary?.path ?? '', address.toString(16));

const plugin = (...flags: string[]) =>
  buildApp('stack_plugin', { shared: true, flags, linkFlags: ['-Wl,--build-id'] });

const [, ...compileFlags] = compileCommand('.cpp', defaultRuntime);

describe.each([
  { compiler: 'g++', flags: ['-fno-pie'], linkFlags: ['-no-pie'] },
  { compiler: 'clang++-19', flags: [], linkFlags: ['-fuse-ld=lld'] },
])('a program from $compiler $linkFlags', ({ compiler, flags, linkFlags }) => {
  async function walk(name: string, plugins: string[] = [], cwd?: string) {
    const program = await buildApp('native_stacks', {
      compiler: [compiler, ...compileFlags],
      flags,
      // conda-forge's libgcc, which comes with its runtimes, takes the loader's lock to unwind.
      linkFlags: ['-rdynamic', '-static-libgcc', ...linkFlags],
      link: ['hsa'],
    });
    const run = await trace(
      ['--call-stacks', '--hsa-core-trace', '-f', 'capture'],
      [program, name, ...plugins],
      { cwd },
    );
    expect(run.exitCode, run.stderr).toBe(0);
    const rows = stacksOf(run, 'calls', 'hsa_memory_free');
    const probes = rows.filter(({ frames }) => frames[0]?.function === 'probe');
    const found = probes.map(({ pid, frames }) => [
      `${pid}`,
      ...frames
        .filter((frame) => !frame.isInlined)
        .slice(1)
        .map(placeOf),
    ]);
    const truth = (run.stdout.match(/.+/g) ?? []).map((line) => {
      const [pid, ...frames] = line.split(' ');
      return [pid, ...frames.map((frame) => place(...(frame.split(/\+(?=\w+$)/) as [string, string])))];
    });
    return { probes, found, truth };
  }

  const sorted = (stacks: string[][]) => stacks.map((frames) => frames.join(' ')).sort();

  test.each<[string, number]>([
    ['plain', 7],
    ['expressions', 4],
    ['signals', 5],
    ['tiny-stack', 1],
    ['forks', 3],
  ])('has the frames that libgcc finds: %s', async (name, count) => {
    const { found, truth } = await walk(name);
    expect(truth).toHaveLength(count);
    expect(sorted(found)).toEqual(sorted(truth));
  });

  /** lld writes no tables for the PLT, so a stack that is interrupted there ends short of main. */
  const cutAtPlt = (stacks: string[][]) =>
    stacks.map((frames) => (frames.length > 4 ? frames : [...frames, CUT]));

  test('is walked from each instruction of a realigned function, the PLT and the vdso', async () => {
    const { found, truth } = await walk('every-instruction');
    expect(truth.join()).toContain('[vdso]');
    expect(found).toEqual(cutAtPlt(truth));
  });

  test('is walked by a handler that interrupts each instruction of a walk', async () => {
    const { found, truth } = await walk('reentry');
    // Once the walk is over, the handler's calls share the stack of the call that they are in.
    expect(found.slice(0, 200)).toEqual(cutAtPlt(truth.slice(0, 200)));
  });

  test("has whole stacks on fibers, down to makecontext's function", async () => {
    const { found, truth } = await walk('fibers');
    const withoutLast = (stacks: string[][]) => stacks.map((frames) => frames.slice(0, -1));
    expect(truth).toHaveLength(7);
    expect(withoutLast(found)).toEqual(withoutLast(truth));
    expect(found.flat()).not.toContain(CUT);
  });

  test('is cut at code without tables, and at generated code', async () => {
    const { found, truth } = await walk('no-tables');
    expect(truth.map((frames) => frames.length)).toEqual([2, 2]);
    expect(found).toEqual(truth.map((frames) => [...frames, CUT]));
  });

  test('keeps the innermost frames of a very deep stack', async () => {
    const { found, truth } = await walk('deep');
    expect(found[0]).toEqual(truth[0]);
    expect(found[1].length).toBeGreaterThan(MAX_FRAMES - 10);
    expect(found[1]).toEqual([...truth[1].slice(0, found[1].length - 1), CUT]);
  });

  test('survives corrupt stacks and tables', async () => {
    const { probes, found } = await walk('corrupt');
    expect(probes.filter(({ frames }) => frames[1].function === 'scribble')).toHaveLength(400);
    expect(found.at(-1)?.slice(2)).toEqual([CUT]);
  });

  test('gives threads that race one id for each stack', async () => {
    const { probes } = await walk('racing-threads');
    expect(probes).toHaveLength(800);
    expect(new Set(probes.map(({ id }) => id)).size).toBe(100);
  });

  test("is walked while another thread holds the loader's locks, and within a constructor", async () => {
    const { found, truth } = await walk('loader-locks', [
      await plugin('-DFRAME_BYTES=8', '-DCALLS_WHILE_LOADING'),
    ]);
    expect(truth).toHaveLength(4);
    expect(sorted(found)).toEqual(sorted(truth));
  });

  test.each([
    ['reload', ['-nostartfiles']],
    ['reload-past-dlclose', []],
  ])('tells apart libraries that take turns at one address: %s %s', async (name, flags) => {
    const folder = realpathSync(tempFolder());
    copyFileSync(await plugin('-DFRAME_BYTES=200', ...flags), join(folder, 'a.so'));
    copyFileSync(await plugin('-DFRAME_BYTES=600', ...flags), join(folder, 'b.so'));
    const { probes, found, truth } = await walk(name, ['./a.so', './b.so', './a.so'], folder);
    expect(found).toEqual(truth);
    const binary = async (file: string) => {
      const path = join(folder, file);
      return { path, buildId: /Build ID: (\w+)/.exec((await execa`readelf -n ${path}`).stdout)?.[1] };
    };
    const turns = probes.slice(1);
    expect(turns.map(({ frames }) => frames[1].binary)).toMatchObject(
      await Promise.all(['a.so', 'b.so', 'a.so'].map(binary)),
    );
    expect(turns[2].id).toBe(turns[0].id);
  });
});

test('one kernel lands on each line, thread and inlined function that launched it', async () => {
  const run = await trace(
    ['--call-stacks', '-f', 'capture'],
    [await buildApp('launch_lines', { flags: ['-g'] })],
  );
  const counts: Record<number, number> = {};
  for (const { frames } of stacksOf(run, 'dispatches', 'work')) {
    const own = frames.filter(
      (frame) => frame.file.endsWith('launch_lines.hip') && !frame.function.includes('__device_stub__'),
    );
    for (const { line } of own) counts[line] = (counts[line] ?? 0) + 1;
  }
  const expected = readFileSync('tests/apps/launch_lines.hip', 'utf8')
    .split('\n')
    .map((text, index) => [index + 1, Number(/\/\/ (\d+) launches/.exec(text)?.[1])]);
  expect(counts).toEqual(Object.fromEntries(expected.filter(([, count]) => count)));
});
