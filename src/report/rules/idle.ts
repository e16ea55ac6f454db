// Why a GPU has nothing to do.

import { type GpuTime, LONG_GAP_NS, WorkClass } from '../../analysis/gpu-time';
import type { IdleAttribution } from '../../analysis/idle-attribution';
import type { Measures } from '../../analysis/measure';
import { Role, roleOf } from '../../analysis/roles';
import { isTraced } from '../../analysis/traced';
import { brief } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { percentText, timeText } from '../../base/text/units';
import { callsOf, gpuRule, matters, processRule, winnable } from './rule';

const IDLE_SHARE = 0.25;
const MANY_LAUNCHES = 100;
const MANY_WAITS = 50;
const WHEN_BOTH_WAIT =
  'The host was waiting too. See in -f pftrace for what: another GPU, an event, or work that was not traced.';

export const gpuIdle = gpuRule(
  'Shorten that host work, or queue GPU work ahead of it so that the two overlap.',
  (gpu, measures) => {
    const { count, totalNs, longest } = gpu.longGaps;
    if (!matters(totalNs, gpu.spanNs) || totalNs < IDLE_SHARE * gpu.spanNs) return undefined;
    const gaps = `${counted(count, 'gap')} of ${timeText(LONG_GAP_NS)} to ${timeText(longest[0].end - longest[0].start)}`;
    const isPartial = measures.processes.some(
      ({ subject: { part } }) => part.isPartial || !isTraced([part], 'copies'),
    );
    const doubt = isPartial ? ' Work that was not traced also shows as a gap.' : '';
    const idle = `was idle for ${timeText(totalNs)}, ${percentText(totalNs / gpu.spanNs)} of its span, in ${gaps}.`;
    const nextStep = hostWaited(gpu, measures) ? WHEN_BOTH_WAIT : undefined;
    return { stakeNs: totalNs, evidence: `${idle} ${hostActivity(gpu, measures)}${doubt}`, nextStep };
  },
);

function hostWaited(gpu: GpuTime, { idle }: Measures): boolean {
  const { tracedNs, inCalls } = idle.get(gpu) as IdleAttribution;
  const waits = [...inCalls].filter(([name]) => roleOf({ domain: 'HIP_API', name }) === Role.Wait);
  return waits.reduce((sum, [, ns]) => sum + ns, 0) > tracedNs / 2;
}

function hostActivity(gpu: GpuTime, { idle }: Measures): string {
  const { tracedNs, inCalls, inRanges } = idle.get(gpu) as IdleAttribution;
  const gapsNs = gpu.longGaps.longest.reduce((sum, { start, end }) => sum + end - start, 0);
  // Of the ranges that hold most of the gaps, the shortest says most.
  const [range] = [...inRanges]
    .filter(([{ isRest }, ns]) => !isRest && ns >= gapsNs / 2)
    .sort(([a], [b]) => a.durations.totalNs - b.durations.totalNs);
  const where = range
    ? ` ${percentText(Math.min(1, range[1] / gapsNs))} of it is in the range "${brief(range[0].name)}".`
    : '';
  if (tracedNs === 0) return `What the host called meanwhile is unknown: trace with --hip-trace.${where}`;
  const ownNs = tracedNs - [...inCalls.values()].reduce((sum, ns) => sum + ns, 0);
  const shares = [...inCalls, ['its own code', ownNs] as const]
    .filter(([, ns]) => ns >= 0.02 * tracedNs)
    .sort(([, a], [, b]) => b - a)
    .map(([name, ns]) => `${name} (${percentText(ns / tracedNs)})`);
  return `The host was in ${shares.slice(0, 3).join(', ')}.${where}`;
}

export const launchBound = gpuRule(
  'Fuse short kernels, give each launch more work, or replay them as a HIP graph.',
  ({ launchGaps: { count, totalNs }, timeOf, spanNs }) => {
    const kernelNs = timeOf[WorkClass.Kernel];
    if (count < MANY_LAUNCHES || totalNs < kernelNs / 4 || !matters(totalNs, spanNs)) return undefined;
    const waits = `waited ${timeText(totalNs / count)} on average before each of ${counted(count, 'kernel')}`;
    return {
      stakeNs: totalNs,
      evidence: `${waits}: ${timeText(totalNs)} in all, beside ${timeText(kernelNs)} in kernels.`,
    };
  },
);

export const excessSync = processRule(
  'Wait once for a batch of launches. A stream keeps its work in order, and hipStreamWaitEvent orders two.',
  (process) => {
    const waits = callsOf(process, Role.Wait);
    const kernels = process.work.kernels.count;
    if (waits.count < MANY_WAITS || kernels === 0 || waits.count < kernels / 2) return undefined;
    return {
      stakeNs: winnable(process, waits.ns, ({ idleNs }) => idleNs),
      evidence: `${waits.words} for ${counted(kernels, 'kernel')} took ${timeText(waits.ns)}. After each, the GPU waits for the next launch.`,
    };
  },
);
