// Run last by the build, under the Node that will run the command.
import { readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { CLI_BYTECODE, CLI_SCRIPT } from '../src/base/paths';

// V8 would compile a function only when it is first called. The bytecode is valid only under the usual flags.
setFlagsFromString('--no-lazy');
const script = new Script(readFileSync(CLI_SCRIPT, 'ascii'), { filename: CLI_SCRIPT });
setFlagsFromString('--lazy');
writeFileSync(CLI_BYTECODE, script.createCachedData());
