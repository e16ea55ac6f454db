// What the rules share. docs/report.md gives each one's thresholds.

import type { Device } from '../../analysis/figures';
import type { GpuTime } from '../../analysis/gpu-time';
import type { Measures, ProcessMeasures } from '../../analysis/measure';
import type { Role } from '../../analysis/roles';
import { Amount } from '../../analysis/work';
import { counted } from '../../base/text/text';
import { rankOf } from '../../model/rank';
import type { Finding } from '../report';

/** Says nothing if the fault is not there, or if the trace cannot tell. */
export type Rule = (measures: Measures) => Omit<Finding, 'rule'> | undefined;

/** What a rule finds in one GPU or process. */
export interface Case {
  readonly stakeNs: number;
  readonly evidence: string;
  /** In place of the rule's usual one. */
  readonly nextStep?: string;
}

const LEAST_NS = 1_000_000;
const LEAST_SHARE = 0.05;

/** Whether so much of a span of time is worth a user's attention. */
export function matters(stakeNs: number, spanNs: number): boolean {
  return stakeNs >= LEAST_NS && stakeNs >= LEAST_SHARE * spanNs;
}

/** GPUs and ranks run side by side, so the time at stake is that of the worst one, and not their sum. */
function worst<T>(
  all: readonly T[],
  judge: (one: T) => Case | undefined,
  lead: (one: T, others: number) => string,
  nextStep: string,
): ReturnType<Rule> {
  const cases = all.flatMap((one) => {
    const found = judge(one);
    return found ? [{ one, ...found }] : [];
  });
  const [first] = cases.sort((a, b) => b.stakeNs - a.stakeNs);
  if (!first) return undefined;
  const evidence = lead(first.one, cases.length - 1) + first.evidence;
  return { at_stake_ns: Math.round(first.stakeNs), evidence, next_step: first.nextStep ?? nextStep };
}

export function gpuRule(
  nextStep: string,
  judge: (gpu: GpuTime, measures: Measures) => Case | undefined,
): Rule {
  return (measures) =>
    worst(
      measures.gpus,
      (gpu) => judge(gpu, measures),
      ({ hardware }, others) =>
        `${deviceName(hardware, measures)}${others ? `, the worst of ${others + 1},` : ''} `,
      nextStep,
    );
}

/** A case counts if its stake `matters` to the time in which the process had work on the GPU. */
export function processRule(nextStep: string, judge: (process: ProcessMeasures) => Case | undefined): Rule {
  function weigh(process: ProcessMeasures): Case | undefined {
    const found = judge(process);
    return found && matters(found.stakeNs, process.calls.toNs - process.calls.fromNs) ? found : undefined;
  }
  return ({ processes }) =>
    worst(
      processes,
      weigh,
      (process, others) =>
        processes.length > 1
          ? `In ${processName(process)}${others ? `, the worst of ${others + 1}` : ''}: `
          : '',
      nextStep,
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
export function callsOf({ calls }: ProcessMeasures, ...roles: Role[]): Amount & { readonly words: string } {
  const amounts = roles
    .flatMap((role) => [...(calls.byRole.get(role) ?? [])])
    .filter(([, { count }]) => count > 0);
  const total = new Amount();
  for (const [, { count, ns }] of amounts) [total.count, total.ns] = [total.count + count, total.ns + ns];
  const names = amounts.sort(([, a], [, b]) => b.ns - a.ns).map(([name]) => name);
  return Object.assign(total, { words: `${counted(total.count, 'call')} of ${listed(names)}` });
}

/** Host time can be won back only where a GPU had time to spare. Without GPU work, that is not known. */
export function winnable({ gpus }: ProcessMeasures, ns: number, spare: (gpu: GpuTime) => number): number {
  return gpus.length > 0 ? Math.min(ns, Math.max(...gpus.map(spare))) : ns;
}

export function listed(names: readonly string[], most = 3): string {
  const shown =
    names.length > most ? [...names.slice(0, most - 1), counted(names.length - most + 1, 'other')] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join();
}
