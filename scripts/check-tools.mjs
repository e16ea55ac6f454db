// Says what to install, before a compile fails less clearly and minutes later.
import { spawnSync } from 'node:child_process';
import { fail } from './common.mjs';

const CURE = `Install the build tools, and try again:
  Debian, Ubuntu:  sudo apt-get install g++ cmake make
  RHEL, Fedora:    sudo dnf install gcc-c++ libstdc++-static cmake make
Or run \`npm pack\` on another machine: its tarball needs no compiler.`;

/** @param {string} command */
const runs = (command) => spawnSync(command, ['--version']).status === 0;

function checkTools() {
  const compiler = ['g++', 'clang++'].find(runs);
  const missing = [
    !compiler && 'a C++ compiler (g++ or clang++)',
    !runs('cmake') && 'CMake',
    !runs('make') && !runs('ninja') && 'make',
  ].filter(Boolean);
  if (missing.length > 0) fail(`cannot compile without ${missing.join(' and ')} on PATH.\n${CURE}`);

  // Some systems keep the static library in a package of its own.
  const link = `${process.env.CXX || compiler} -static-libstdc++ -x c++ - -o /dev/null`;
  const { status, stderr } = spawnSync(link, { shell: true, input: 'int main() {}' });
  if (status !== 0) fail(`the compiler cannot link libstdc++ statically:\n${stderr}${CURE}`);
}

checkTools();
