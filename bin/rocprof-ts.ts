// What bin/rocprof-ts, the native stub built from native/stub, runs in Node: it loads the command's bundle.
// Compiling that would add over 20 ms to every run, so the build keeps its bytecode, which another version of Node
// ignores. Node's own compile cache would do this, but Node 20 lacks it.
import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { CLI_BYTECODE, CLI_SCRIPT } from '../src/base/paths';

const cachedData = existsSync(CLI_BYTECODE) ? readFileSync(CLI_BYTECODE) : undefined;
const script = new Script(readFileSync(CLI_SCRIPT, 'ascii'), { filename: CLI_SCRIPT, cachedData });
const cli = { exports: {} as typeof import('../src/cli/start') };
script.runInThisContext()(cli, require, import.meta.dirname);
cli.exports.start();
