// Compares the reports of two sides, and holds the result to the limits.
import { median } from '../../base/median';
import type { Report } from '../report';
import { newFindings, operatorChanges, withLines } from './causes';
import { changesIn, type PerStep } from './changes';
import { type CommonGround, type Compared, commonGround } from './common-ground';
import { requireComparable, requireLongBase, requireSameJob } from './comparable';
import {
  type Change,
  type Changes,
  type Comparison,
  type Judged,
  type Limits,
  type Regression,
  SECTIONS,
  type Section,
  type Timed,
} from './comparison';
import { omissionsOf } from './omissions';
import { renamedFamilies } from './renamed';
import { wholeOf } from './whole';

/** A program polls as often as it has time to, and HIP calls HSA as it sees fit. */
const UNSTEADY_COUNT = /^hsa_|^(hip|cu)\w*Query/;

/** Each report is of one run, or stands for its `runs` by their mean. Sections that a side lacks are null. */
export function compare(
  baseReports: readonly Report[],
  newReports: readonly Report[],
  asked: Partial<Limits>,
): Comparison {
  const { reports, apart } = commonGround([...baseReports, ...newReports]);
  const [base, next] = [reports.slice(0, baseReports.length), reports.slice(baseReports.length)];
  const whole = wholeOf(baseReports, newReports);
  const perStep: PerStep = [1 / (whole?.base.steps ?? 1), 1 / (whole?.new.steps ?? 1)];
  const changes = Object.fromEntries(
    SECTIONS.map((section) => [section, changesIn(section, base, next, perStep)]),
  ) as Changes;
  const families = renamedFamilies(changes.kernels ?? [], perStep);
  // The GPU's own times are the steadiest, so the host's are held to the limit only where there are no others.
  const onGpu = (['kernels', 'copies'] as const).find((section) => reports.some((it) => it[section]?.length));
  const usual: Timed[] = onGpu ? [onGpu] : SECTIONS.filter((section) => changes[section]?.length);
  const wantsWhole = whole || [...baseReports, ...newReports].some(({ overwritten }) => overwritten);
  const limits: Limits = {
    max_slowdown: asked.max_slowdown ?? null,
    max_count_increase: asked.max_count_increase ?? null,
    slowdown_of: asked.slowdown_of ?? (wantsWhole ? ['whole', ...usual] : usual),
  };
  requireComparable({ ...changes, whole, families, limits }, baseReports, newReports, reports);
  if (limits.max_slowdown !== null || limits.max_count_increase !== null)
    requireSameJob(baseReports, newReports);
  const moved = movedCopies(changes, apart);
  const regressions = [
    ...slowdowns('whole', whole ? [whole] : [], limits),
    ...slowdowns('families', families, limits),
    ...SECTIONS.flatMap((section) => regressionsIn(section, changes[section] ?? [], limits, moved)),
  ];
  if (limits.max_slowdown !== null && regressions.length === 0) requireLongBase(whole, baseReports);
  const runs = (side: readonly Compared[]): number => side.reduce((sum, { runs }) => sum + runs, 0);
  return {
    format: 'rocprof-ts-diff',
    version: 1,
    passed: regressions.length === 0,
    limits,
    runs: { base: runs(base), new: runs(next) },
    left_out: { base: omissionsOf(baseReports), new: omissionsOf(newReports) },
    regressions,
    whole,
    new_findings: newFindings(baseReports, newReports, perStep),
    families,
    operators: operatorChanges(baseReports, newReports, perStep),
    ...changes,
    kernels: changes.kernels && withLines(changes.kernels, newReports),
    memory: memoryOf(base, next),
  };
}

/**
 * HIP may give a copy to an engine in one run and to a kernel in the next. Where the two are listed apart, this
 * gives how many copies each entry gained from the other sort, or lost to it.
 */
function movedCopies(changes: Changes, apart: CommonGround['apart']): Map<Change, number> {
  const moved = new Map<Change, number>();
  if (!apart) return moved;
  const byKernels = changes[apart.section]?.filter(({ name }) => apart.has(name)) ?? [];
  const byEngines = changes.copies?.filter((it) => !byKernels.includes(it)) ?? [];
  const rest = (it: Change): number => (it.new?.calls ?? 0) - (it.base?.calls ?? 0) - (moved.get(it) ?? 0);
  for (const kernel of byKernels) {
    for (const engine of byEngines) {
      if (rest(kernel) * rest(engine) >= 0) continue;
      const count = Math.sign(rest(kernel)) * Math.min(Math.abs(rest(kernel)), Math.abs(rest(engine)));
      moved.set(kernel, (moved.get(kernel) ?? 0) + count).set(engine, (moved.get(engine) ?? 0) - count);
    }
  }
  return moved;
}

function slowdowns(
  section: Regression['section'],
  judged: readonly Judged[],
  { max_slowdown, slowdown_of }: Limits,
): Regression[] {
  if (max_slowdown === null || !slowdown_of.includes(section === 'families' ? 'kernels' : section)) return [];
  return judged
    .filter(({ status, change }) => status === 'slower' && Number(change) > max_slowdown)
    .map(({ name }) => ({ limit: 'max_slowdown', section, name }));
}

function regressionsIn(
  section: Section,
  changes: readonly Change[],
  limits: Limits,
  moved: ReadonlyMap<Change, number>,
): Regression[] {
  const { max_count_increase: most } = limits;
  // An entry with moved copies has the times of different copies on its two sides.
  const timed = changes.filter((it) => !moved.get(it) && !it.waits_for_peers && !it.other_work);
  const counted = changes.filter(({ name }) => section !== 'calls' || !UNSTEADY_COUNT.test(name));
  // The margin is for rounding: 100 × 1.15 is below 115.
  const isTooOften = (it: Change): boolean =>
    most !== null && (it.new?.calls ?? 0) - (moved.get(it) ?? 0) > (it.base?.calls ?? 0) * (1 + most) + 1e-6;
  return [
    ...slowdowns(section, timed, limits),
    ...counted
      .filter(isTooOften)
      .map(({ name }): Regression => ({ limit: 'max_count_increase', section, name })),
  ];
}

/** Hosts and GPU numbers differ from one CI run to the next, so they are not matched. */
function memoryOf(base: readonly Compared[], next: readonly Compared[]): Comparison['memory'] {
  if ([...base, ...next].some(({ memory }) => !memory)) return null;
  const groups = new Set(
    [...base, ...next].flatMap(({ memory }) => (memory ?? []).map(({ name }) => name.split(' ')[0])),
  );
  return [...groups]
    .sort()
    .reverse()
    .map((name) => {
      const peakOf = ({ memory }: Compared): number =>
        (memory ?? []).reduce(
          (most, it) => (it.name.startsWith(name) ? Math.max(most, it.peak_bytes) : most),
          0,
        );
      return {
        name,
        base_peak_bytes: Math.round(median(base.map(peakOf))),
        new_peak_bytes: Math.round(median(next.map(peakOf))),
      };
    });
}
