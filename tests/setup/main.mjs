// node tests/setup/main.mjs GOAL: makes a fresh clone ready for one of the npm scripts.
import { installMissing } from './debian.mjs';
import { download } from './downloads.mjs';
import { downloads, systemPackages } from './needs.mjs';
import { physicalArchitectures, wantsPhysicalGpu } from './physical-gpu.mjs';
import { build, installModules } from './project.mjs';
import { installedCompiler, installedRuntime, preferredRuntime } from './rocm.mjs';
import { SetupError } from './shell.mjs';
import { virtualGpuLibrary } from './virtual-gpu.mjs';

/** @param {import('./needs.mjs').Goal} goal */
function setUp(goal) {
  const packages = systemPackages.filter(({ goals }) => goals.includes(goal));
  if (packages.length === 0) throw new SetupError('Usage: main.mjs demo|test|full|bench|lint');
  installMissing(packages.filter(({ hipCompiler }) => !(hipCompiler && installedCompiler)));
  installModules();
  if (goal === 'lint') return;

  const physical = wantsPhysicalGpu(goal);
  if (physical && physicalArchitectures().length === 0) {
    throw new SetupError('ROCPROF_TS_GPU=physical, but /dev/kfd offers this user no AMD GPU.');
  }
  // On its own GPU, an installed ROCm is all that the demo needs.
  const wanted = goal === 'demo' && physical && installedCompiler ? [] : downloads;
  for (const { name, goals } of wanted) if (goals.includes(goal)) download(name);
  if (!preferredRuntime()) download('hip-forky');

  const runtime = physical ? (installedRuntime ?? preferredRuntime()) : preferredRuntime();
  if (!runtime)
    throw new SetupError('No HIP runtime. Put micromamba on PATH, or install ROCm and set ROCM_PATH.');
  if (!physical) virtualGpuLibrary(runtime);
  build({ warningsAreErrors: goal === 'test' || goal === 'full' });
}

try {
  setUp(/** @type {import('./needs.mjs').Goal} */ (process.argv[2]));
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`\n${error.message}`);
  process.exitCode = 1;
}
