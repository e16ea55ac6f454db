import { expect, test } from 'vitest';
import { parseCommandLine } from '../../../src/cli/flags/options';

const parse = (flags: string) => parseCommandLine([...flags.split(' ').filter(Boolean), '--', './app']);

const HIP = ['hip-runtime', 'hip-compiler'];
const HSA = ['hsa-core', 'hsa-amd', 'hsa-image', 'hsa-finalizer'];
const LIBRARIES = ['rccl', 'rocdecode', 'rocjpeg', 'ompt'];
const REST = ['marker', 'kernel', 'memory-copy', 'memory-allocation', 'scratch-memory', ...LIBRARIES];

test.each([
  ['', ['hip-runtime', ...REST]],
  ['--stats --kernel-rename', ['hip-runtime', ...REST]],
  ['-r', ['hip-runtime', ...REST]],
  ['-s', [...HIP, ...HSA, ...REST]],
  ['--hip-trace', HIP],
  ['--hsa-trace', HSA],
  ['-s --hip-trace=no', [...HSA, ...REST]],
  ['--hip-trace=no -s', [...HSA, ...REST]],
  ['-r --hip-trace=no', ['hip-runtime', ...REST]],
  ['--hsa-trace=0 --hsa-core-trace', ['hsa-core']],
  ['--hsa-amd-trace off --sys-trace --hip-trace F', ['hsa-core', 'hsa-image', 'hsa-finalizer', ...REST]],
  ['--sys-trace no --kernel-trace', ['kernel']],
  ['-s --sys-trace=no', []],
  ['--kernel-trace=no', []],
])('"%s" traces %j', (flags, sources) => {
  expect([...parse(flags).sources]).toEqual(sources);
});

test.each([
  ['--kernel-rename', true],
  ['--roctx-rename', true],
  ['--kernel-rename --roctx-rename=no', false],
  ['--roctx-rename --kernel-rename=no', false],
])('"%s" is one flag under two names', (flags, rename) => {
  expect(parse(flags).output.kernelNames.rename).toBe(rename);
});
