// Python's frames in call stacks, on the system's Python. tests/full has the other builds.
import { outputOf } from '../../setup/shell.mjs';
import { testEmbeddedPython, testPythonStacks } from '../../support/checks/python-stacks.js';
import { python } from '../../support/programs/python.js';

const version = outputOf([python(), '-c', 'import sysconfig; print(sysconfig.get_python_version())']).trim();

const build = () => ({
  program: python(),
  libpython: `/usr/lib/x86_64-linux-gnu/libpython${version}.so.1`,
  includes: [`/usr/include/python${version}`],
});

testPythonStacks(build);
testEmbeddedPython(build);
