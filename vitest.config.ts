import { defineConfig } from 'vitest/config';
import { PATIENCE_MS } from './tests/support/patience.js';

const isFull = process.env.ROCPROF_TS_FULL === '1';
const isVirtual = process.env.ROCPROF_TS_GPU !== 'physical';
const folders = ['unit', 'e2e', 'bench', ...(isFull ? ['full'] : []), ...(isVirtual ? ['virtual-gpu'] : [])];

function project(name: string, folders: string[], env: Record<string, string> = {}) {
  const include = folders.map((folder) => `tests/${folder}/**/*.test.ts`);
  const patience = {
    testTimeout: PATIENCE_MS,
    hookTimeout: PATIENCE_MS,
    expect: { poll: { timeout: PATIENCE_MS, interval: 20 } },
  };
  // One that extended this file would keep its maxWorkers, whatever the command line says.
  return { test: { name, include, env, ...patience } };
}

export default defineConfig({
  test: {
    projects: [
      project('default', folders),
      // Most tests use only the default runtime, so test:full runs them again on this one.
      ...(isFull && isVirtual ? [project('HIP 6.3.3', ['e2e'], { ROCPROF_TS_HIP: '6.3.3' })] : []),
    ],
    reporters: ['default', './tests/setup/file-times.ts'],
    // Vitest would leave a core free, which is half of a small machine.
    maxWorkers: '100%',
  },
});
