// What explains a change besides the times of kernels and ranges: operators, lines, and findings that are new.

import type { Line } from '../../analysis/lines/sites';
import { groupBy } from '../../base/group-by';
import { median } from '../../base/median';
import type { Finding, Report } from '../report';
import type { PerStep } from './changes';
import type { Change, OperatorChange } from './comparison';

const MAIN_LINE = 0.8;

/** The operators' changes, from the largest. They go by name alone, since a change often alters shapes too. */
export function operatorChanges(
  base: readonly Report[],
  next: readonly Report[],
  perStep: PerStep,
): OperatorChange[] | null {
  if ([...base, ...next].some(({ operators }) => !operators)) return null;
  const sides = [base, next].map((side) =>
    side.map(({ operators = [], runs }) => {
      const times = new Map<string, number>();
      for (const { name, gpu_ns } of operators) times.set(name, (times.get(name) ?? 0) + gpu_ns / runs);
      return times;
    }),
  );
  return Array.from(new Set(sides.flat().flatMap((times) => [...times.keys()])), (name) => {
    const [from, to] = sides.map((side) => Math.round(median(side.map((times) => times.get(name) ?? 0))));
    return {
      name,
      base_gpu_ns: from,
      new_gpu_ns: to,
      added_ns: Math.round(to * perStep[1] - from * perStep[0]),
    };
  }).sort((a, b) => Math.abs(b.added_ns) - Math.abs(a.added_ns));
}

/** Gives a slower kernel its line, if one line of NEW has most of its time. Lines of BASE may have moved since. */
export function withLines(kernels: readonly Change[], [{ lines = [], runs }]: readonly Report[]): Change[] {
  const launches = lines.flatMap((line) => line.kernels.map((kernel) => ({ ...kernel, line })));
  const byKernel = groupBy(launches, ({ name }) => name);
  return kernels.map((change) => {
    const isMain = ({ gpu_ns }: { gpu_ns: number }): boolean =>
      gpu_ns / runs >= MAIN_LINE * Number(change.new?.total_ns);
    const main = change.status === 'slower' ? byKernel.get(change.name)?.find(isMain)?.line : undefined;
    if (!main || main.rest || !(main.function || main.file)) return change;
    const line: Line = { function: main.function, file: main.file, line: main.line, binary: main.binary };
    return { ...change, line };
  });
}

export function newFindings(base: readonly Report[], next: readonly Report[], perStep: PerStep): Finding[] {
  // A baseline of the first release had other rules, so its findings do not compare.
  if (base.some(({ steady }) => steady === undefined)) return [];
  const stakeIn = (side: readonly Report[], rule: string): number =>
    median(
      side.map(({ findings, runs }) => {
        const found = findings.find((it) => it.rule === rule);
        return found ? (found.at_stake_ns ?? runs) / runs : 0;
      }),
    );
  return next
    .flatMap(({ findings }) => findings)
    .filter(({ rule }, at, all) => all.findIndex((it) => it.rule === rule) === at)
    .filter(({ rule }) => stakeIn(next, rule) * perStep[1] > 2 * stakeIn(base, rule) * perStep[0]);
}
