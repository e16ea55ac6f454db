// For programs that are built on tests/apps/hsa_program.h.
import { buildApp } from '../apps.js';

export const idleKernel = {
  CODE_OBJECT: await buildApp('idle_kernel', {
    link: [],
    flags: ['--offload-device-only', '--no-gpu-bundle-output', '-Wno-unused-command-line-argument'],
  }),
};
