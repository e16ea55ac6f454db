// Python's frames in call stacks, on conda-forge's builds and those of Debian's later suites.
import { readlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  outline,
  stacksOf,
  testEmbeddedPython,
  testPythonStacks,
  traceScript,
} from '../support/checks/python-stacks.js';
import { onGlibc } from '../support/programs/other-glibc.js';
import { unpacked } from '../support/toolchain.js';

/** It loads on any of their glibcs. */
const runtime = '6.3.3';

const condaPrefix = (name: string) => dirname(unpacked(`python-${name}`));

describe.each(['3.9', '3.10', '3.11', '3.12', '3.13', '3.14'])("conda-forge's Python %s", (version) => {
  const build = () => ({
    runtime,
    program: join(condaPrefix(version), 'bin/python3'),
    libpython: join(condaPrefix(version), `lib/libpython${version}.so`),
    includes: [join(condaPrefix(version), `include/python${version}`)],
    env: { PYTHONHOME: condaPrefix(version) },
  });
  testPythonStacks(build);
  testEmbeddedPython(build);
});

describe.each(['trixie', 'forky'])("Debian %s's Python", (suite) => {
  testPythonStacks(() => {
    const prefix = unpacked(`python-${suite}`);
    const libraries = join(prefix, 'lib/x86_64-linux-gnu');
    const name = basename(readlinkSync(join(prefix, 'bin/python3')));
    return {
      runtime,
      program: onGlibc(join(libraries, 'ld-linux-x86-64.so.2'), libraries, join(prefix, 'bin', name)),
      libpython: join(libraries, `lib${name}.so`),
      includes: [join(prefix, 'include', name), join(prefix, 'include')],
      env: { PYTHONHOME: prefix },
    };
  });
});

test.each([
  ['3.8', /Python 3\.8\.\d+\./],
  ['free-threaded', /Python 3\.14\.\d+ \(free-threaded\)/],
])('Python %s gives native frames, and a note', async (name, build) => {
  const run = await traceScript(join(condaPrefix(name), 'bin/python3'), 'python_daemon.py', { runtime });
  expect(run.stderr.match(/no Python frames.*/g)).toEqual([expect.stringMatching(build)]);
  const [daemon] = [...stacksOf(run, 'hipDeviceSynchronize').values()].filter((all) => all.length > 1);
  expect(outline(daemon[0], '_PyEval_EvalFrameDefault').at(-1)).toBe('_PyEval_EvalFrameDefault');
});
