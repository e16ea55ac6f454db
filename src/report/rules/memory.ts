import { Role } from '../../analysis/roles';
import { brief } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { bytesText, timeText } from '../../base/text/units';
import { callsOf, deviceName, listed, processRule, type Rule, winnable } from './rule';

const MANY_FREES = 10;
const LEAST_LEAK_BYTES = 1 << 20;
const MANY_LEAKS = 8;
const SCRATCH_SHARE = 0.05;

/** Only the calls between a process's first and last GPU work count, so its set-up and clean-up do not. */
export const allocInLoop = processRule(
  'Allocate once before the loop and reuse the buffer, or use the pool of hipMallocAsync. hipFree also waits for the GPU.',
  (process) => {
    if ([Role.Allocation, Role.Free].some((role) => callsOf(process, role).count < MANY_FREES))
      return undefined;
    if (process.gpus.length === 0) return undefined;
    const { ns, words } = callsOf(process, Role.Allocation, Role.Free);
    return {
      stakeNs: winnable(process, ns, ({ idleNs }) => idleNs),
      evidence: `${words} took ${timeText(ns)} between GPU work.`,
    };
  },
);

export const memoryLeak: Rule = (measures) => {
  const leaks = measures.processes.flatMap(({ leaks }) => leaks ?? []);
  const bytes = leaks.reduce((sum, { allocation }) => sum + allocation.bytes, 0);
  if (bytes < LEAST_LEAK_BYTES && leaks.length < MANY_LEAKS) return undefined;
  const levels = new Set(leaks.map(({ allocation }) => allocation.level));
  const devices = listed([...levels].map(({ hardware }) => deviceName(hardware, measures)));
  const functions = listed([...new Set(leaks.map(({ by }) => by))]);
  return {
    at_stake_ns: null,
    evidence: `${bytesText(bytes)} on ${devices} was never freed, in ${counted(leaks.length, 'allocation')} by ${functions}.`,
    next_step:
      'Free each buffer after its last use. If a caching allocator holds them, check only that the curve in --html levels off.',
  };
};

export const scratchUse: Rule = ({ work }) => {
  const users = [...work.scratch]
    .filter(([{ name }]) => !name.startsWith('__amd_rocclr_'))
    .sort(([, a], [, b]) => b.ns - a.ns);
  const ns = users.reduce((sum, [, { ns }]) => sum + ns, 0);
  const allNs = work.kernels.all.reduce((sum, { durations }) => sum + durations.totalNs, 0);
  if (users.length === 0 || ns < SCRATCH_SHARE * allNs) return undefined;
  const names = listed(
    users.map(([{ name }, { bytes }]) => `${brief(name)} (${bytesText(bytes)} a work-item)`),
  );
  return {
    at_stake_ns: ns,
    evidence: `Kernels that keep local data in scratch memory ran for ${timeText(ns)}: ${names}.`,
    next_step:
      'See why with -Rpass-analysis=kernel-resource-usage. Shrink local arrays, index them with constants, or set __launch_bounds__.',
  };
};
