// What bin/rocprof-ts, the native stub built from native/stub, runs in Node: it loads the command's bundle.
// This file is built for Nodes that are too old as well, so that it can say so.
import { engines } from '../package.json';
import { compileCli } from './bytecode';

const oldest = engines.node.replace('>=', '');
const rank = (version: string): number =>
  version.split('.', 2).reduce((sum, it) => sum * 1000 + Number(it), 0);

if (rank(process.versions.node) < rank(oldest)) {
  console.error(
    `rocprof-ts: error: ${process.execPath} is Node ${process.versions.node}, which is too old. Install rocprof-ts with Node ${oldest} or later, and put that on PATH.`,
  );
  process.exit(1);
}

const cli = { exports: {} as typeof import('../src/cli/start') };
compileCli().runInThisContext()(cli, require, import.meta.dirname);
cli.exports.start();
