// Why a GPU has nothing to do.

import { Role } from '../../analysis/calls/roles';
import { WorkClass } from '../../analysis/gpu/gpu-time';
import { HostTime, ranked } from '../../analysis/idle/idle-attribution';
import { mayLackWork } from '../../analysis/idle/idle-causes';
import type { ProcessMeasures } from '../../analysis/measure';
import { counted } from '../../base/text/text';
import { percentText, timeText } from '../../base/text/units';
import { rankOf } from '../../model/job/rank';
import { blame } from '../lines';
import { type Advice, callsOf, gpuRule, idleBy, inRanges, matters, processRule } from './rule';

const IDLE_SHARE = 0.25;
/** The lower threshold for host work that recurs in most steps, which cannot be noise. */
const RECURRING_SHARE = 0.1;
const LEAST_NAMED = 0.02;
const MANY_LAUNCHES = 32;
const WAITING_TOO =
  'The host was waiting too, or was ahead. See in -f pftrace what the GPU waited for: another GPU or rank, an event, or work that was not traced.';
const WHEN_BOTH_WAIT: Advice = { hip: WAITING_TOO, pytorch: WAITING_TOO };
const IN_MPI =
  'The host was waiting in MPI. Queue GPU work before it does, with nonblocking calls, or exchange fewer and larger messages.';
const WHEN_IN_MPI: Advice = { hip: IN_MPI, pytorch: IN_MPI };
const MPI_IS_UNSEEN =
  "Trace with --mpi-trace, to tell the host's work from waits for other ranks. If it is work, shorten it, or queue GPU work ahead of it.";
const WHEN_MPI_IS_UNSEEN: Advice = { hip: MPI_IS_UNSEEN, pytorch: MPI_IS_UNSEEN };

export const gpuIdle = gpuRule(
  {
    hip: 'Shorten that host work, or queue GPU work ahead of it so that the two overlap.',
    pytorch:
      'Shorten that host work, or take it out of the loop. If it loads data, give the DataLoader more num_workers, with persistent_workers=True.',
  },
  ({ gpu: { spanNs }, processes, idleBy }) => {
    if (processes.some(isExcerpt)) return undefined;
    const [working, waiting, queued] = [idleBy('host'), idleBy('waiting'), idleBy('queued')];
    const idle = new HostTime().merge(working).merge(waiting).merge(queued);
    const recurs = processes.some(idlesInMostSteps) && working.ns >= RECURRING_SHARE * spanNs;
    if (!matters(idle.ns, spanNs) || (idle.ns < IDLE_SHARE * spanNs && !recurs)) return undefined;
    const doubt = processes.some(({ subject }) => mayLackWork(subject))
      ? ' Work that was not traced also shows as a gap.'
      : '';
    const hidesMpi = processes.some(mayWaitInMpi);
    const activity = processes.some(hasCalls)
      ? hostActivity(idle, waiting.ns, queued.ns, hidesMpi ? 'its own code or MPI' : 'its own code')
      : 'What the host called meanwhile is unknown: trace with --hip-trace.';
    return {
      stakeNs: idle.ns,
      evidence: `was idle for ${timeText(idle.ns)}, ${percentText(idle.ns / spanNs)} of the steady state. ${activity}${inRanges(idle)}${doubt}`,
      blame: blame('The launch that ended the gaps', idle.endedBy),
      advice:
        working.ns < idle.ns / 2
          ? inMpi(waiting) > waiting.ns / 2
            ? WHEN_IN_MPI
            : WHEN_BOTH_WAIT
          : hidesMpi
            ? WHEN_MPI_IS_UNSEEN
            : undefined,
    };
  },
);

/** Whether another tool's file lacks most of the kernels that its dispatch ids count, as when it was trimmed. */
const isExcerpt = ({ subject: { part, process }, work }: ProcessMeasures): boolean =>
  Boolean(part.isUnverified) && work.lastId - work.firstId > 2 * (process.counts.get('KERNEL_DISPATCH') ?? 0);

const hasCalls = ({ subject: { process } }: ProcessMeasures): boolean =>
  (['HIP_API', 'CUDA_API', 'HSA_API'] as const).some((domain) => process.counts.has(domain));

/** A rank of a job whose MPI, if it has one, was not traced. */
const mayWaitInMpi = ({ subject: { part, process }, usesPyTorch }: ProcessMeasures): boolean =>
  (rankOf(process.environment)?.size ?? 1) > 1 &&
  !process.counts.has('MPI_API') &&
  !usesPyTorch &&
  !part.settings.sources.includes('mpi');

const inMpi = ({ inCalls }: HostTime): number =>
  [...inCalls].reduce((sum, [{ name }, ns]) => sum + (name.includes('MPI') ? ns : 0), 0);

function idlesInMostSteps({ phases }: ProcessMeasures): boolean {
  if (phases.length === 0) return false;
  const [{ starts, ends, parts }] = phases;
  const idling = parts.idle.filter((ns, step) => ns >= RECURRING_SHARE * (ends[step] - starts[step]));
  return idling.length > starts.length / 2;
}

function hostActivity(idle: HostTime, waitingNs: number, queuedNs: number, untraced: string): string {
  const byName = new Map<string, number>();
  let ownNs = idle.ns - queuedNs;
  for (const [{ name }, ns] of idle.inCalls) {
    byName.set(name, (byName.get(name) ?? 0) + ns);
    ownNs -= ns;
  }
  const shares = ranked(byName.set(untraced, ownNs))
    .filter(([, ns]) => ns >= LEAST_NAMED * idle.ns)
    .map(([name, ns]) => `${name} (${percentText(ns / idle.ns)})`);
  return [
    shares.length > 0 && `The host was in ${shares.slice(0, 3).join(', ')}.`,
    waitingNs > idle.ns / 2 && 'Most of that is waiting, and no work of its own.',
    queuedNs >= LEAST_NAMED * idle.ns &&
      `For ${percentText(queuedNs / idle.ns)}, the next work was already queued, or its launch is not in the trace.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const launchBound = gpuRule(
  {
    hip: 'Fuse short kernels, give each launch more work, or replay them as a HIP graph.',
    pytorch:
      'Use larger batches, or replay the step as a graph: torch.compile(mode="reduce-overhead") or torch.cuda.graph.',
  },
  ({ gpu: { timeOf, spanNs }, idleBy }) => {
    const idle = idleBy('launch');
    const kernelNs = timeOf[WorkClass.Kernel];
    if (idle.count < MANY_LAUNCHES || idle.ns < kernelNs / 4 || !matters(idle.ns, spanNs)) return undefined;
    const waits = `waited ${timeText(idle.ns / idle.count)} on average before each of ${counted(Math.round(idle.count), 'launch', 'launches')}`;
    return {
      stakeNs: idle.ns,
      evidence: `${waits}, as the kernels end sooner than the next are issued: ${timeText(idle.ns)} in all, beside ${timeText(kernelNs)} in kernels.${inRanges(idle)}`,
      blame: blame('The launch', idle.endedBy),
    };
  },
);

export const excessSync = processRule(
  {
    hip: 'Wait once for a batch of launches. A stream keeps its work in order, and hipStreamWaitEvent orders two.',
    pytorch:
      'Each .item(), .cpu() or `if tensor` waits for the GPU. Keep the values there, torch.stack them, and read them once or every few steps.',
  },
  (process) => {
    const { syncs, readsValues } = process.habits;
    if (!syncs) return undefined;
    const waits = callsOf(process, Role.Wait, ...(readsValues ? [Role.BlockingCopy] : []));
    const idle = idleBy(process, 'sync');
    return {
      stakeNs: idle.ns,
      evidence: `${waits.words} each drained the GPU, which then idled until the next launch: ${timeText(idle.ns)} in all.${inRanges(idle)}`,
      blame: blame('The wait', idle.calledAt),
    };
  },
);
