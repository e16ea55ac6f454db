// What the rules share. docs/report.md gives each one's thresholds.

import type { Role } from '../../analysis/calls/roles';
import type { Device } from '../../analysis/figures';
import { HostTime, ranked } from '../../analysis/idle/idle-attribution';
import type { Cause } from '../../analysis/idle/idle-causes';
import { unexcused } from '../../analysis/job/excuses';
import type { Measures, ProcessMeasures } from '../../analysis/measure';
import { SitedAmount } from '../../analysis/totals/amount';
import { groupBy } from '../../base/group-by';
import { brief } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { percentText } from '../../base/text/units';
import { rankOf } from '../../model/job/rank';
import type { Blame } from '../lines';
import type { Finding } from '../report';

/** Looks for one fault. It finds nothing if the fault is not there, or if the trace cannot tell. */
export type Rule = (
  measures: Measures,
) => (Omit<Finding, 'rule' | 'line'> & { readonly blame: Blame }) | undefined;

/** The next step, for a program that calls HIP itself and for one that leaves that to PyTorch. */
export interface Advice {
  readonly hip: string;
  readonly pytorch: string;
}

/** What a rule finds in one GPU or process. */
export interface Case {
  readonly stakeNs: number;
  readonly evidence: string;
  readonly blame: Blame;
  /** Overrides the rule's usual advice. */
  readonly advice?: Advice;
}

const LEAST_NS = 1_000_000;
const LEAST_SHARE = 0.05;
/** A range is named only if it holds this share of the time in question. */
const TELLING_SHARE = 0.25;

/** Whether so much of a span of time is worth a user's attention. */
export function matters(stakeNs: number, spanNs: number): boolean {
  return stakeNs >= LEAST_NS && stakeNs >= LEAST_SHARE * spanNs;
}

export const adviceFor = (processes: readonly ProcessMeasures[], { hip, pytorch }: Advice): string =>
  processes.some(({ usesPyTorch }) => usesPyTorch) ? pytorch : hip;

/** GPUs and ranks run side by side, so the time at stake is that of the worst one, and not their sum. */
function worst<T>(
  all: readonly T[],
  judge: (one: T) => Case | undefined,
  lead: (one: T, others: number) => string,
  advise: (one: T, advice?: Advice) => string,
): ReturnType<Rule> {
  const cases = all.flatMap((one) => {
    const found = judge(one);
    return found ? [{ one, ...found }] : [];
  });
  const [first] = cases.sort((a, b) => b.stakeNs - a.stakeNs);
  if (!first) return undefined;
  const evidence = lead(first.one, cases.length - 1) + first.evidence;
  return {
    at_stake_ns: Math.round(first.stakeNs),
    evidence,
    next_step: advise(first.one, first.advice),
    blame: first.blame,
  };
}

/** A GPU in its steady state, with the processes whose work ended its gaps. */
export interface JudgedGpu {
  readonly gpu: Measures['gpus'][number];
  readonly processes: readonly ProcessMeasures[];
  idleBy(cause: Cause): HostTime;
}

export function gpuRule(usual: Advice, judge: (gpu: JudgedGpu) => Case | undefined): Rule {
  return (measures) => {
    const shares = measures.processes.flatMap((process) =>
      process.causes.map((causes) => ({
        process,
        causes: unexcused(causes, measures.excuses[process.subject.index]),
      })),
    );
    const gpus = Array.from(
      groupBy(shares, ({ causes }) => causes.gpu),
      ([gpu, ofGpu]): JudgedGpu => ({
        gpu,
        processes: ofGpu.map(({ process }) => process),
        idleBy: (cause) => ofGpu.reduce((sum, { causes }) => sum.merge(causes[cause]), new HostTime()),
      }),
    );
    return worst(
      gpus,
      judge,
      ({ gpu }, others) =>
        `${deviceName(gpu.hardware, measures)}${others ? `, the worst of ${others + 1},` : ''} `,
      ({ processes }, advice) => adviceFor(processes, advice ?? usual),
    );
  };
}

/** A case counts if its stake `matters` to the steady state of the process. */
export function processRule(
  usual: Advice,
  judge: (process: ProcessMeasures, measures: Measures) => Case | undefined,
): Rule {
  return (measures) =>
    worst(
      measures.processes,
      (process) => {
        const found = judge(process, measures);
        return found && matters(found.stakeNs, process.steady.toNs - process.steady.fromNs)
          ? found
          : undefined;
      },
      (process, others) =>
        measures.processes.length > 1
          ? `In ${processName(process)}${others ? `, the worst of ${others + 1}` : ''}: `
          : '',
      (process, advice) => adviceFor([process], advice ?? usual),
    );
}

export function deviceName({ hostname, name }: Device, { processes }: Measures): string {
  const hasHosts = processes.some(({ subject }) => (subject.process.hostname || null) !== hostname);
  return hasHosts && hostname ? `${name} of ${hostname}` : name;
}

export function processName({ subject: { process } }: ProcessMeasures): string {
  const rank = rankOf(process.environment)?.rank;
  return rank === undefined ? `process ${process.pid || process.threads[0]}` : `rank ${rank}`;
}

/** A process's calls of some roles, with words such as "40 calls of hipFree". */
export function callsOf(
  { calls }: ProcessMeasures,
  ...roles: Role[]
): SitedAmount & { readonly words: string } {
  const amounts = roles
    .flatMap((role) => [...(calls.byRole.get(role) ?? [])])
    .filter(([, { count }]) => count > 0);
  const total = new SitedAmount();
  for (const [, { count, ns }] of amounts) [total.count, total.ns] = [total.count + count, total.ns + ns];
  for (const [, { stakes }] of amounts) total.stakes.merge(stakes);
  const names = amounts.sort(([, a], [, b]) => b.ns - a.ns).map(([name]) => name);
  return Object.assign(total, { words: `${counted(total.count, 'call')} of ${listed(names)}` });
}

/** The idle time that has a cause, on the GPU of the process that has most of it. */
export function idleBy({ causes }: ProcessMeasures, cause: Cause): HostTime {
  return causes.map((it) => it[cause]).reduce((most, it) => (it.ns > most.ns ? it : most), new HostTime());
}

/** A sentence that names the ranges that hold some idle time, with a space before it. Empty if none does. */
export function inRanges({ inRanges, ns }: HostTime): string {
  const [first, second] = ranked(inRanges)
    .filter(([, inRange]) => inRange > 0 && inRange >= TELLING_SHARE * ns)
    .map(([{ name }, inRange]) => ({ share: percentText(inRange / ns), name: `"${brief(name)}"` }));
  if (!first) return '';
  return ` ${first.share} of it is in the range ${first.name}${second ? `, and ${second.share} in ${second.name}` : ''}.`;
}

export function listed(names: readonly string[], most = 3): string {
  const shown =
    names.length > most ? [...names.slice(0, most - 1), counted(names.length - most + 1, 'other')] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join();
}
