// The tests that every build of Python must pass with --call-stacks.
import { readFileSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import type { Frame } from '../../../src/model/stacks/stacks';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, type Run, type RunOptions, trace, untraced } from '../index.js';

export interface PythonBuild extends RunOptions {
  program: string;
  libpython: string;
  includes: string[];
}

type Place = [name: string, file: string, line: number];

const appFile = (name: string) => join(projectRoot, 'tests/apps', name);

/** Runs a script that takes the library of python_callbacks.c. */
export async function traceScript(program: string, script: string, options?: RunOptions): Promise<Run> {
  const library = await buildApp('python_callbacks', { shared: true });
  return traceStacks([program, '-B', appFile(script), library], options);
}

async function traceStacks(command: string[], options?: RunOptions): Promise<Run> {
  const run = await trace(['--hip-runtime-trace', '--call-stacks', '-o', 'run_%pid%'], command, options);
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

/** The stacks of a function's calls, in order, by thread. */
export function stacksOf(run: Run, name: string): Map<number, (readonly Frame[])[]> {
  const byThread = new Map<number, (readonly Frame[])[]>();
  const capture = openCapture(run.file('_results.capture'));
  for (const process of capture.processes) {
    const { names, stacks } = process;
    for (const batch of process.read('calls')) {
      for (let row = 0; row < batch.length; row++) {
        if (names.at(batch.name[row]) !== name) continue;
        const thread = batch.thread[row];
        if (!byThread.has(thread)) byThread.set(thread, []);
        byThread.get(thread)?.push(stacks?.at(batch.stack[row]) ?? []);
      }
    }
  }
  capture.close();
  return byThread;
}

const isInterpreters = ({ binary }: Frame) => /^(lib)?python3/.test(basename(binary?.path ?? ''));

/** Python's frames, and among them the native functions of these names. */
export const outline = (stack: readonly Frame[], ...natives: string[]) =>
  stack.flatMap((frame) => {
    if (frame.kind === 'python') return `${frame.function} ${frame.file}:${frame.line}`;
    return frame.kind === 'cut' || natives.includes(frame.function) ? frame.function : [];
  });

/** What python_stacks.py printed, as outlines. Its `through_c` calls `call_back`. */
function tracebacksOf(run: Run): Map<number, string[][]> {
  const byThread = new Map<number, string[][]>();
  for (const text of run.stdout.trimEnd().split('\n')) {
    const [thread, places]: [number, Place[]] = JSON.parse(text);
    const expected = places.flatMap(([name, file, line]) => [
      `${name} ${file === 'relative.py' ? realpathSync(join(run.folder, file)) : file}:${line}`,
      ...(name === 'through_c' ? ['call_back'] : []),
    ]);
    byThread.set(thread, [...(byThread.get(thread) ?? []), expected]);
  }
  return byThread;
}

export function testPythonStacks(build: () => PythonBuild): void {
  test('its layout is what its headers say', async () => {
    const flags = ['-w', ...build().includes.flatMap((folder) => ['-idirafter', folder])];
    const { stdout } = await untraced([await buildApp('python_layout', { flags })]);
    const numbers = stdout.trim().split('\n');
    const header = readFileSync(join(projectRoot, 'native/tracer/stacks/python/layout.h'), 'utf8');
    const row = header.match(new RegExp(`^ +\\{${numbers[0]}, .*`, 'm'));
    const constants = header.match(/kType = .*\n.*/);
    expect(`${row} ${constants}`.match(/\b\d+\b/g)).toEqual(numbers);
  });

  test("its frames are traceback's, in their places among the native ones", async () => {
    const run = await traceScript(build().program, 'python_stacks.py', build());
    expect(run.stderr).not.toMatch(/Traceback|Exception|no Python frames/);
    const stacks = stacksOf(run, 'hipMemset');
    const expected = tracebacksOf(run);
    expect(expected.size).toBe(9);
    for (const [thread, tracebacks] of expected) {
      expect(stacks.get(thread)?.map((stack) => outline(stack, 'call_back'))).toEqual(tracebacks);
    }
    expect(run.stdout.trimEnd().split('\n').at(-1)).toContain('__del__');
    expect([...stacks.values()].flat(2).filter(isInterpreters)).toEqual([]);
  });

  test('a daemon thread loses its frames when Python ends, and goes on', async () => {
    const run = await traceScript(build().program, 'python_daemon.py', build());
    const [daemon] = [...stacksOf(run, 'hipDeviceSynchronize').values()].filter((all) => all.length > 1);
    const spin = `spin ${appFile('python_daemon.py')}:13`;
    expect(outline(daemon[0], 'call_until_exit').slice(-2)).toEqual([spin, 'call_until_exit']);
    expect(outline(daemon[daemon.length - 1], 'call_until_exit')).toEqual(['call_until_exit']);
  });

  test('a forked child has the lines that its parent had already sent', async () => {
    const code = `import ctypes, os
def fail(): ctypes.CDLL(os.environ["HIP_LIBRARY"]).hipMalloc(None, None)
for forks in False, True:
  child = forks and os.fork()
  fail()
os.wait() if child else os._exit(0)`;
    const run = await traceStacks([build().program, '-c', code], build());
    const outlines = [...stacksOf(run, 'hipMalloc').values()].flat().map((stack) => outline(stack));
    expect(outlines).toEqual(Array(3).fill(['<module> <string>:5', 'fail <string>:2']));
  });

  test('a stack that is too deep keeps its innermost frames, and is marked', async () => {
    const code = `import ctypes, os, sys
sys.setrecursionlimit(9000)
def down(n): return down(n - 1) if n else ctypes.CDLL(os.environ["HIP_LIBRARY"]).hipDeviceSynchronize()
down(5000)`;
    const run = await traceStacks([build().program, '-c', code], build());
    const [[stack]] = stacksOf(run, 'hipDeviceSynchronize').values();
    const [first, ...rest] = outline(stack);
    expect([first, new Set(rest)]).toEqual(['[cut]', new Set(['down <string>:3'])]);
    expect(rest.length).toBeGreaterThan(1000);
  });
}

export function testEmbeddedPython(build: () => PythonBuild): void {
  test('embedded late and twice, it stands between the functions of the program', async () => {
    const { runtime, libpython } = build();
    const app = await buildApp('embed_python', { runtime, link: ['hip'] });
    const run = await traceStacks([app, libpython, 'import sys\ndef step():\n  sys.wait()\nstep()'], build());
    const [stacks] = stacksOf(run, 'hipDeviceSynchronize').values();
    const embedded = ['main', 'run_python', '<module> <string>:4', 'step <string>:3', 'wait_for_gpu'];
    const outlines = stacks.map((stack) => outline(stack, 'main', 'run_python', 'wait_for_gpu'));
    expect(outlines).toEqual([['main'], embedded, embedded, ['main']]);
    expect(stacks.flat().filter(isInterpreters)).toEqual([]);
  });
}
