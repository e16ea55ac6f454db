// Which rank held the others up, and with what.

import { drains, roleOf } from '../../analysis/calls/roles';
import { HostTime } from '../../analysis/idle/idle-attribution';
import { type Excess, gpuExcess, hostExcess, scaleOf } from '../../analysis/job/excess';
import { rankNumberOf } from '../../analysis/job/groups';
import type { Lateness } from '../../analysis/job/lateness';
import { shortName } from '../../analysis/kernels/short-names';
import type { Measures, ProcessMeasures } from '../../analysis/measure';
import { isTraced } from '../../analysis/traced';
import { brief } from '../../base/text/shorten-names';
import { capitalised, counted, grouped } from '../../base/text/text';
import { percentText, timeText } from '../../base/text/units';
import { type Blame, blame } from '../lines';
import { type Advice, adviceFor, inRanges, listed, processName, type Rule } from './rule';

const ON_THE_HOST: Advice = {
  hip: "Share that host work out, or overlap it with the GPU's. If all ranks do the same, check that rank's binding to cores and what else runs on its node.",
  pytorch:
    "Share that host work out, or take it out of the loop. If it loads data, check that rank's shard, its storage and its cores.",
};
const SHARE_OUT =
  'Share the work out evenly, or check that GPU for throttling. `rocprof-ts diff` on two ranks shows which kernels differ.';
const ON_THE_GPU: Advice = { hip: SHARE_OUT, pytorch: SHARE_OUT };
const CONFIRM = ' --mpi-trace measures the waits.';

export const lateRank: Rule = (measures) => {
  const { processes } = measures;
  const [found, ...elsewhere] = measures.lateness.filter(({ isJitter }) => !isJitter);
  if (!found) return undefined;
  const [late, ...alike] = [found, ...elsewhere].flatMap((it) => it.late.map((it) => processes[it.subject]));
  const typical = processes[found.typical];
  const { words, advice, blame } = isLateOnGpu(late, typical, found)
    ? onGpu(late, typical, found)
    : onHost(late, typical, found);
  const also = alike.length > 0 ? ` Also late: ${listed(alike.map(processName), 4)}.` : '';
  return {
    rank: rankNumberOf(late) ?? null,
    at_stake_ns: Math.round(found.stakeNs),
    evidence: `${capitalised(nameWithHost(late, measures))} ${cameLast(found)} ${costOf(found, 'it', measures)}${also}${words}`,
    next_step: adviceFor([late], advice) + (found.basis === 'inferred steps' ? CONFIRM : ''),
    blame,
  };
};

export const rankJitter: Rule = (measures) => {
  const found = measures.lateness.find(({ isJitter }) => isJitter);
  if (!found) return undefined;
  const [{ subject, lastIn }] = found.late;
  const turns = `${grouped(found.late.length)} ranks took turns: one ${cameLast(found)}`;
  const most = `No rank was last more than ${counted(lastIn, 'time')}, as ${processName(measures.processes[subject])} was.`;
  return {
    at_stake_ns: Math.round(found.stakeNs),
    evidence: `${turns} ${costOf(found, 'the last', measures)} ${most}`,
    next_step: `No one rank is at fault. Even out what varies from step to step, such as the sizes of batches, I/O or garbage collection, bind the ranks to cores, or meet less often.${found.basis === 'inferred steps' ? CONFIRM : ''}`,
    blame: { words: '' },
  };
};

function nameWithHost(process: ProcessMeasures, { processes }: Measures): string {
  const { hostname } = process.subject.process;
  const hasHosts = processes.some(({ subject }) => subject.process.hostname !== hostname);
  return processName(process) + (hasHosts && hostname ? `, on ${hostname},` : '');
}

function cameLast({ basis, isSampled, lateRounds, rounds, medianNs }: Lateness): string {
  const unit = basis === 'collectives' ? `${isSampled ? 'sampled ' : ''}collective` : 'step';
  return `came last ${basis === 'collectives' ? 'to' : 'in'} ${grouped(lateRounds)} of ${counted(rounds, unit)}, by a median of ${timeText(medianNs)}.`;
}

function costOf(found: Lateness, whom: string, { processes }: Measures): string {
  const { basis, stakeNs, spanNs, typical, group, late, isJitter, reached } = found;
  const others = reached ?? group.length - (isJitter ? 1 : late.length);
  const who = isJitter
    ? 'A typical rank'
    : others === 1
      ? capitalised(processName(processes[typical]))
      : `Of the ${grouped(others)} ${reached ? 'ranks that the delay reached' : 'others'}, a typical one`;
  const libraries = basis === 'inferred steps' ? undefined : processes[typical].waits?.libraries;
  const where = libraries ? ` in ${libraries.join(' and ')}` : '';
  const judged = libraries ? '' : ', going by when each rank ends and begins its steps';
  return `${who} waited ${timeText(stakeNs)} for ${whom}${where}, ${percentText(stakeNs / spanNs)} of the time${judged}.`;
}

interface Where {
  /** A sentence with a space before it. */
  readonly words: string;
  readonly advice: Advice;
  readonly blame: Blame;
}

function extraGpuTime(late: ProcessMeasures, typical: ProcessMeasures): number {
  const busyOf = ({ steady: { parts } }: ProcessMeasures): number => parts.compute + parts.copies;
  return busyOf(late) - scaleOf(late, typical) * busyOf(typical);
}

export const isLateOnGpu = (
  late: ProcessMeasures,
  typical: ProcessMeasures,
  { stakeNs }: Lateness,
): boolean => extraGpuTime(late, typical) >= stakeNs / 2;

/** The shortest call or range that holds half of `ns`, since it lies within the longer ones. Rare ones come last. */
function innermost(all: readonly Excess[], ns: number, { lateRounds }: Lateness): Excess | undefined {
  const isRare = ({ count }: Excess): number => Number(count < lateRounds / 2);
  return all
    .filter(({ excessNs }) => excessNs >= ns / 2)
    .sort((a, b) => isRare(a) - isRare(b) || a.ns - b.ns)[0];
}

const inRange = (range?: Excess): string => (range ? ` in the range "${brief(range.name)}"` : '');

function onGpu(late: ProcessMeasures, typical: ProcessMeasures, found: Lateness): Where {
  const extraNs = extraGpuTime(late, typical);
  const { kernels, ranges, launches } = gpuExcess(late, typical);
  const [kernel] = kernels;
  const copiesNs = late.steady.parts.copies - typical.steady.parts.copies;
  const most =
    copiesNs > extraNs / 2
      ? ', mostly with copies'
      : kernel?.excessNs > 0
        ? `, ${timeText(Math.min(extraNs, kernel.excessNs))} of that with ${brief(shortName(kernel.name))}`
        : '';
  const range = inRange(innermost(ranges, extraNs, found));
  return {
    words: ` It waited for its own GPU, which was busy ${timeText(extraNs)} longer than that of ${processName(typical)}${most}.${range && ` The work was launched${range}.`}`,
    advice: ON_THE_GPU,
    blame: blame('The launch with the excess', launches),
  };
}

function onHost(late: ProcessMeasures, typical: ProcessMeasures, found: Lateness): Where {
  const { stakeNs, basis } = found;
  const { process, part } = late.subject;
  const { ranges, calls, inCalls, beforeCalls } = hostExcess(late, typical);
  const [call, range] = [calls, ranges].map((all) => innermost(all, stakeNs, found));
  const operation = process.operations.find(({ name }) => name === call?.name);
  const knowsGpu = isTraced([part], 'kernels');
  if (call && operation && !knowsGpu && drains(roleOf(operation))) {
    const words = ` It waited for its own GPU, in ${call.name}${inRange(range) && `,${inRange(range)}`}.`;
    return { words, advice: ON_THE_GPU, blame: blame('That call', inCalls) };
  }
  const knowsCalls = process.counts.has('HIP_API') || process.counts.has('CUDA_API');
  const doing = call ? `in ${call.name}` : knowsCalls || late.gpus.length === 0 ? 'in its own code' : '';
  const places = [doing, inRange(range).trim()].filter(Boolean).map((it) => `, ${it}`);
  // Waits that were not traced look like the others' own code, so there only the late rank's gaps tell.
  const gaps = late.causes.reduce((sum, { host }) => sum.merge(host), new HostTime());
  const isInferred = basis === 'inferred steps';
  const place = knowsGpu || knowsCalls ? 'on the host' : 'outside MPI';
  const doubt = knowsGpu || knowsCalls ? '' : ' With --kernel-trace, the report tells if its GPU was busy.';
  return {
    words: ` It spent that time ${place}${knowsGpu || knowsCalls ? places.join('') : inRange(range)}.${isInferred && !range ? inRanges(gaps) : ''}${doubt}`,
    advice: ON_THE_HOST,
    blame: call
      ? blame('That call', inCalls)
      : blame('The call that follows', isInferred ? gaps.endedBy : beforeCalls),
  };
}
