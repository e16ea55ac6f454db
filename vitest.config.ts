import { defineConfig } from 'vitest/config';

const folders = ['unit', 'e2e', 'bench'];
if (process.env.ROCPROF_TS_FULL === '1') folders.push('full');
if (process.env.ROCPROF_TS_GPU !== 'physical') folders.push('virtual-gpu');

export default defineConfig({
  test: {
    include: folders.map((folder) => `tests/${folder}/**/*.test.ts`),
    // With an empty cache, a test first compiles its programs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Vitest would leave a core free, which is half of a small machine.
    maxWorkers: '100%',
  },
});
