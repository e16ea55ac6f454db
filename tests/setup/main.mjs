// node tests/setup/main.mjs GOAL: makes a fresh clone ready for one of the npm scripts.
import { installMissing } from './debian.mjs';
import { download, orSubstitute, versionsOf } from './downloads.mjs';
import { downloads, systemPackages } from './needs.mjs';
import { wantsPhysicalGpu } from './physical-gpu.mjs';
import { build, installModules } from './project.mjs';
import { availableRuntimes, installedCompiler, installedRuntime, preferredRuntime } from './rocm.mjs';
import { SetupError, say } from './shell.mjs';
import { virtualGpuLibrary } from './virtual-gpu.mjs';

/** @typedef {import('./needs.mjs').Goal} Goal */

/** @param {Goal} goal */
function setUp(goal) {
  const packages = systemPackages.filter(({ goals }) => goals.includes(goal));
  if (packages.length === 0) throw new SetupError('Usage: main.mjs demo|test|full|bench|lint|bundle');
  const runsPrograms = goal !== 'lint' && goal !== 'bundle';
  const physicalGpu = runsPrograms && wantsPhysicalGpu(goal);
  const present = { physicalGpu, rocmClang: installedCompiler };
  installMissing(packages.filter(({ unless }) => !(unless && present[unless])));
  downloadFor(goal, physicalGpu);
  if (runsPrograms) setUpRocm(physicalGpu);
  installModules();
  if (runsPrograms) build({ warningsAreErrors: goal === 'test' || goal === 'full' });
}

/**
 * @param {Goal} goal
 * @param {boolean} physicalGpu
 */
function downloadFor(goal, physicalGpu) {
  const hasOwnHip = physicalGpu && installedRuntime;
  const names = downloads.filter(({ goals }) => goals.includes(goal)).map(({ name }) => orSubstitute(name));
  for (const name of new Set(names)) {
    if (hasOwnHip && name.startsWith('hip-')) continue;
    download(name);
    for (const version of versionsOf(name)) say(`${name}: ${version}`);
  }
}

/** @param {boolean} physicalGpu */
function setUpRocm(physicalGpu) {
  const runtime = preferredRuntime(physicalGpu);
  say(`The default runtime is HIP ${runtime.version}, in ${runtime.prefix}`);
  if (!physicalGpu) virtualGpuLibrary(availableRuntimes()[0]);
}

try {
  setUp(/** @type {Goal} */ (process.argv[2]));
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`\n${error.message}`);
  process.exitCode = 1;
}
