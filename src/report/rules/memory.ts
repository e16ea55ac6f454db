import { Role } from '../../analysis/calls/roles';
import { isLibraryKernel, runsPython } from '../../analysis/lines/ownership';
import { Stakes } from '../../analysis/lines/sites';
import { brief } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { bytesText, timeText } from '../../base/text/units';
import { type Blame, blame } from '../lines';
import { callsOf, deviceName, idleBy, inRanges, listed, processRule, type Rule } from './rule';

const LEAST_LEAK_BYTES = 1 << 20;
const MANY_LEAKS = 8;
const SCRATCH_SHARE = 0.05;

export const allocInLoop = processRule(
  {
    hip: 'Allocate once before the loop and reuse the buffer, or use the pool of hipMallocAsync. hipFree also waits for the GPU.',
    pytorch:
      'Take torch.cuda.empty_cache() out of the loop. If there is none, the allocator is short of memory: use a smaller batch, or expandable_segments:True.',
  },
  (process) => {
    if (!process.habits.allocates) return undefined;
    const { words } = callsOf(process, Role.Allocation, Role.Free);
    const idle = idleBy(process, 'allocation');
    const blameOf = (what: string, role: Role): Blame =>
      blame(what, idle.calledAt.within(callsOf(process, role).stakes));
    const [allocation, free] = [blameOf('The allocation', Role.Allocation), blameOf('The free', Role.Free)];
    // PyTorch allocates again wherever it next needs memory, so there the fault is the free.
    const line = process.usesPyTorch ? (free.line ?? allocation.line) : (allocation.line ?? free.line);
    return {
      stakeNs: idle.ns,
      blame: { words: allocation.words + free.words, line },
      evidence: `${words} left the GPU idle for ${timeText(idle.ns)}.${inRanges(idle)}`,
    };
  },
);

/** A framework's caching allocator, or a library, keeps its memory to the end on purpose. */
export const memoryLeak: Rule = (measures) => {
  const leaks = measures.processes
    .filter(({ usesPyTorch, subject }) => !usesPyTorch && !runsPython(subject.process))
    .flatMap(({ leaks }) => leaks ?? [])
    .filter(({ isLibrarys }) => !isLibrarys);
  const bytes = leaks.reduce((sum, { allocation }) => sum + allocation.bytes, 0);
  if (bytes < LEAST_LEAK_BYTES && leaks.length < MANY_LEAKS) return undefined;
  const holders = new Set(leaks.map(({ allocation }) => allocation.level.hardware));
  const devices = listed([...holders].map((hardware) => deviceName(hardware, measures)));
  const functions = listed([...new Set(leaks.map(({ by }) => by))]);
  const stakes = new Stakes();
  for (const { site, allocation } of leaks) stakes.add(site, allocation.bytes);
  return {
    at_stake_ns: null,
    blame: blame('The allocation', stakes),
    evidence: `${bytesText(bytes)} on ${devices} was never freed, in ${counted(leaks.length, 'allocation')} by ${functions}.`,
    next_step:
      'Free each buffer after its last use. If a caching allocator holds them, check only that the curve in --html levels off.',
  };
};

export const scratchUse: Rule = ({ work }) => {
  const users = [...work.scratch]
    .filter(([{ name }]) => !isLibraryKernel(name))
    .sort(([, a], [, b]) => b.ns - a.ns);
  const ns = users.reduce((sum, [, { ns }]) => sum + ns, 0);
  const allNs = work.kernels.all.reduce((sum, { durations }) => sum + durations.totalNs, 0);
  if (users.length === 0 || ns < SCRATCH_SHARE * allNs) return undefined;
  const names = listed(
    users.map(([{ name }, { bytes }]) => `${brief(name)} (${bytesText(bytes)} a work-item)`),
  );
  return {
    at_stake_ns: ns,
    blame: blame('The launch', ...users.map(([, { stakes }]) => stakes)),
    evidence: `Kernels that keep local data in scratch memory ran for ${timeText(ns)}: ${names}.`,
    next_step:
      'See why with -Rpass-analysis=kernel-resource-usage. Shrink local arrays, index them with constants, or set __launch_bounds__.',
  };
};
