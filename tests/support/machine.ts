// The GPU and the HIP runtimes that tests run on.
import { physicalArchitectures, wantsPhysicalGpu } from '../setup/physical-gpu.mjs';
import { availableRuntimes, installedRuntime, preferredRuntime, type Runtime } from '../setup/rocm.mjs';
import { virtualGpuLibrary } from '../setup/virtual-gpu.mjs';

export type { Runtime };

/** Whether this is `npm run test:full`. */
export const isFull = process.env.ROCPROF_TS_FULL === '1';
export const isPhysicalGpu = wantsPhysicalGpu();
export const architectures = isPhysicalGpu ? physicalArchitectures() : ['gfx90a'];

function findRuntimes(): Runtime[] {
  const found = isPhysicalGpu
    ? [installedRuntime ?? preferredRuntime()]
    : availableRuntimes({ withDebian: isFull });
  if (!found[0]) throw new Error('No HIP runtime is set up. Run the tests with `npm test`.');
  return found as Runtime[];
}

/** For `describe.each(runtimes)('HIP $version', …)`. On a physical GPU, only the installed ROCm. */
export const runtimes = findRuntimes();
export const defaultRuntime = runtimes[0];

/** A runtime, or its version. A test that names one that is not here fails. */
export type RuntimeChoice = Runtime | string;

export function findRuntime(choice: RuntimeChoice = defaultRuntime): Runtime {
  if (typeof choice !== 'string') return choice;
  const runtime = runtimes.find(({ version }) => version === choice);
  if (runtime) return runtime;
  const versions = runtimes.map(({ version }) => version).join(', ');
  throw new Error(`This test needs HIP ${choice}, but there is only ${versions}. See docs/testing.md.`);
}

/** The variables that give a process its GPU. `preload` goes in front of the virtual GPU. */
export function gpuEnvironment(preload?: string): Record<string, string> {
  const libraries = [preload, !isPhysicalGpu && virtualGpuLibrary(defaultRuntime)].filter(Boolean);
  return libraries.length > 0 ? { LD_PRELOAD: libraries.join(':') } : {};
}
