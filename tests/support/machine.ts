// The GPU and the HIP runtimes that tests run on.
import { downloaded, orSubstitute } from '../setup/downloads.mjs';
import { physicalArchitectures, wantsPhysicalGpu } from '../setup/physical-gpu.mjs';
import { availableRuntimes, preferredRuntime, type Runtime } from '../setup/rocm.mjs';
import { virtualGpuLibrary } from '../setup/virtual-gpu.mjs';

export type { Runtime };

/** Whether this is `npm run test:full`. */
export const isFull = process.env.ROCPROF_TS_FULL === '1';
export const isPhysicalGpu = wantsPhysicalGpu();
export const architectures = isPhysicalGpu ? physicalArchitectures() : ['gfx90a'];

export const defaultRuntime = preferredRuntime(isPhysicalGpu);

const available = isPhysicalGpu ? [defaultRuntime] : availableRuntimes();

/** Only this one has librocprofiler-register. */
export const newestRuntime = available[0];

/** The default runtime and, unless ROCPROF_TS_HIP chose it, those of these downloads. `test:full` takes all. */
function withOthers(...downloads: string[]): Runtime[] {
  if (process.env.ROCPROF_TS_HIP) return [defaultRuntime];
  const folders = downloads.flatMap((name) => downloaded(orSubstitute(name)) ?? []);
  const isChosen = ({ prefix }: Runtime) => isFull || folders.some((folder) => prefix.startsWith(folder));
  const others = available.slice(1).filter(isChosen);
  return [defaultRuntime, ...others];
}

/** For `describe.each(runtimes)('HIP $version', …)`. On a physical GPU, only the installed ROCm. */
export const runtimes = withOthers('hip-6.3.3');
/** For tests of what differs when HIP has no dispatch table, and is traced through its callback. */
export const runtimesWithCallback = withOthers('hip-6.3.3', 'hip-6.0.2');

/** A runtime, or its version. A test that names one that is not here fails. */
export type RuntimeChoice = Runtime | string;

export function findRuntime(choice: RuntimeChoice = defaultRuntime): Runtime {
  if (typeof choice !== 'string') return choice;
  const runtime = available.find(({ version }) => version === choice);
  if (runtime) return runtime;
  const versions = available.map(({ version }) => version).join(', ');
  throw new Error(`This test needs HIP ${choice}, but there is only ${versions}. See docs/testing.md.`);
}

/** The variables that give a process its GPU. `preload` goes in front of the virtual GPU. */
export function gpuEnvironment(preload?: string): Record<string, string> {
  const libraries = [preload, !isPhysicalGpu && virtualGpuLibrary(newestRuntime)].filter(Boolean);
  return libraries.length > 0 ? { LD_PRELOAD: libraries.join(':') } : {};
}
