// Run last by the build, under the Node that will run the command.
import { rmSync, writeFileSync } from 'node:fs';
import { CLI_BYTECODE } from '../src/base/paths';
import { loadCli } from './load';

rmSync(CLI_BYTECODE, { force: true });
const { script, cli } = loadCli();
cli.rehearse();
writeFileSync(CLI_BYTECODE, script.createCachedData());
