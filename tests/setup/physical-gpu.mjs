// The machine's own AMD GPUs, and the choice between them and the virtual one.
import { accessSync, constants, existsSync, readdirSync, readFileSync } from 'node:fs';
import { SetupError } from './shell.mjs';

const NODES = '/sys/class/kfd/kfd/topology/nodes';

/**
 * The driver's 90010 is gfx90a: a decimal major version, then minor and stepping as hex digits.
 * @param {number} target
 */
export function architectureName(target) {
  const [major, minor, stepping] = [target / 10000, (target / 100) % 100, target % 100].map(Math.floor);
  return `gfx${major}${minor.toString(16)}${stepping.toString(16)}`;
}

/** @param {string} node */
function targetOf(node) {
  try {
    accessSync('/dev/kfd', constants.R_OK | constants.W_OK);
    return Number(readFileSync(`${NODES}/${node}/properties`, 'utf8').match(/gfx_target_version (\d+)/)?.[1]);
  } catch {
    return 0; // Not ours to use: a container sees the nodes of GPUs that it was not given.
  }
}

/** The architectures of the GPUs that this user may use. CPU nodes have target 0. */
export function physicalArchitectures() {
  const nodes = existsSync(NODES) ? readdirSync(NODES) : [];
  return [...new Set(nodes.map(targetOf).filter(Boolean).map(architectureName))];
}

/**
 * ROCPROF_TS_GPU decides. Without it, only the demo takes a GPU that it finds.
 * @param {string} [goal]
 */
export function wantsPhysicalGpu(goal) {
  const choice = process.env.ROCPROF_TS_GPU;
  if (!choice) return goal === 'demo' && physicalArchitectures().length > 0;
  if (choice !== 'physical' && choice !== 'virtual') {
    throw new SetupError(`ROCPROF_TS_GPU is "${choice}". Set it to "physical" or "virtual".`);
  }
  if (choice === 'physical' && physicalArchitectures().length === 0) {
    throw new SetupError('ROCPROF_TS_GPU is "physical", but /dev/kfd offers this user no AMD GPU.');
  }
  return choice === 'physical';
}
