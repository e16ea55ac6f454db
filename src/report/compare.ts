// What `diff --json` prints. schemas/diff.schema.json describes it for users.

import type { Timing } from '../analysis/figures';
import { type Judgement, judge, median, type Pair } from '../analysis/noise';
import { UserError } from '../base/errors';
import { type CommonGround, type Compared, commonGround } from './common-ground';
import { type Omissions, omissionsOf, requireSameRecords } from './omissions';
import type { Report } from './report';

export const SECTIONS = ['kernels', 'ranges', 'calls', 'copies'] as const;
export type Section = (typeof SECTIONS)[number];

/** As shares: 0.05 is 5%. Null sets no limit. */
export interface Limits {
  readonly max_slowdown: number | null;
  readonly max_count_increase: number | null;
  /** Whose medians `max_slowdown` holds to. */
  readonly slowdown_of: readonly Section[];
}

/** Of one run: the median over a side's runs. A time that is not known is NaN, or null in JSON. */
export interface Figures {
  readonly calls: number;
  readonly total_ns: number;
  readonly median_ns: number;
  readonly bytes?: number | null;
}

export interface Change {
  readonly name: string;
  /** `unknown` if a side has only totals. */
  readonly status: 'slower' | 'faster' | 'same' | 'appeared' | 'vanished' | 'unknown';
  readonly base: Figures | null;
  readonly new: Figures | null;
  readonly median_change: number | null;
  /** The largest change that would be put down to chance. */
  readonly noise: number | null;
}

export interface Regression {
  readonly limit: 'max_slowdown' | 'max_count_increase';
  readonly section: Section;
  readonly name: string;
}

export interface Comparison extends Readonly<Record<Section, readonly Change[] | null>> {
  readonly format: 'rocprof-ts-diff';
  readonly version: 1;
  readonly passed: boolean;
  readonly limits: Limits;
  readonly runs: { readonly base: number; readonly new: number };
  readonly left_out: { readonly base: Omissions; readonly new: Omissions };
  readonly regressions: readonly Regression[];
  /** The highest peak among the GPUs, and among the CPUs. */
  readonly memory:
    | readonly { readonly name: string; readonly base_peak_bytes: number; readonly new_peak_bytes: number }[]
    | null;
}

type Entry = Timing & { readonly domain?: string; readonly bytes?: number | null };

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
  const changes = Object.fromEntries(
    SECTIONS.map((section) => [section, changesIn(section, base, next)]),
  ) as Pick<Comparison, Section>;
  const hasKernels = [...base, ...next].some(({ kernels }) => kernels?.length);
  const limits: Limits = {
    max_slowdown: asked.max_slowdown ?? null,
    max_count_increase: asked.max_count_increase ?? null,
    slowdown_of:
      asked.slowdown_of ??
      (hasKernels ? ['kernels'] : SECTIONS.filter((section) => changes[section]?.length)),
  };
  if (limits.max_slowdown !== null && [...baseReports, ...newReports].some(({ totals_only }) => totals_only))
    throw new UserError(
      '--max-slowdown holds medians, and a side has only totals. Give the traces, or use --max-count-increase alone.',
    );
  requireComparable(changes, limits, base, next);
  if (limits.max_count_increase !== null) requireSameRecords([...baseReports, ...newReports]);
  const moved = movedCopies(changes, apart);
  const regressions = SECTIONS.flatMap((section) =>
    (changes[section] ?? []).flatMap((it) => regressionsOf(it, section, limits, moved.get(it))),
  );
  const runs = (side: readonly Compared[]): number => side.reduce((sum, { runs }) => sum + runs, 0);
  return {
    format: 'rocprof-ts-diff',
    version: 1,
    passed: regressions.length === 0,
    limits,
    runs: { base: runs(base), new: runs(next) },
    left_out: { base: omissionsOf(baseReports), new: omissionsOf(newReports) },
    regressions,
    ...changes,
    memory: memoryOf(base, next),
  };
}

/** A gate that has nothing to hold must not pass. */
function requireComparable(
  changes: Pick<Comparison, Section>,
  limits: Limits,
  base: readonly Compared[],
  next: readonly Compared[],
): void {
  const occurs = (section: Section): boolean => [...base, ...next].some((report) => report[section]?.length);
  const isTimed = limits.max_slowdown !== null;
  const isGate = isTimed || limits.max_count_increase !== null;
  const needed = [
    ...(isTimed ? limits.slowdown_of : []),
    ...(isGate && occurs('kernels') ? ['kernels' as const] : []),
    ...(limits.max_count_increase === null ? [] : SECTIONS.filter(occurs)),
  ];
  const missing = needed.find((section) => !changes[section]);
  if (missing)
    throw new UserError(`the ${missing} were not traced in every run. Trace both sides with the same flags.`);
  if (isGate && base.some(({ kernels }) => kernels?.length) && next.some(({ kernels }) => !kernels?.length))
    throw new UserError('NEW has a run without any kernel, unlike BASE. Did the program find its GPU?');
  if (!SECTIONS.some((section) => changes[section]?.length))
    throw new UserError(
      'the two have no kernels, ranges, calls or copies to compare. Trace both with the same flags.',
    );
  if (isTimed && !limits.slowdown_of.some((section) => changes[section]?.some((it) => it.base && it.new)))
    throw new UserError(
      `the two have none of their ${limits.slowdown_of.join(' or ')} in common, so no time can be compared. Is BASE of this program?`,
    );
}

/**
 * HIP may give a copy to an engine in one run and to a kernel in the next. Where the two are listed apart, this
 * gives how many copies each entry gained from the other sort, or lost to it.
 */
function movedCopies(changes: Pick<Comparison, Section>, apart: CommonGround['apart']): Map<Change, number> {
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

/** An entry with `moved` copies has medians of different copies on its two sides. */
function* regressionsIn(
  change: Change,
  section: Section,
  limits: Limits,
  moved: number,
): Generator<Regression['limit']> {
  const { max_slowdown, max_count_increase, slowdown_of } = limits;
  if (
    max_slowdown !== null &&
    moved === 0 &&
    slowdown_of.includes(section) &&
    change.status === 'slower' &&
    Number(change.median_change) > max_slowdown
  )
    yield 'max_slowdown';
  if (max_count_increase === null || (section === 'calls' && UNSTEADY_COUNT.test(change.name))) return;
  // The margin is for rounding: 100 × 1.15 is below 115.
  if ((change.new?.calls ?? 0) - moved > (change.base?.calls ?? 0) * (1 + max_count_increase) + 1e-6)
    yield 'max_count_increase';
}

function regressionsOf(change: Change, section: Section, limits: Limits, moved = 0): Regression[] {
  return Array.from(regressionsIn(change, section, limits, moved), (limit) => ({
    limit,
    section,
    name: change.name,
  }));
}

/** The largest change in total time first. */
function changesIn(section: Section, base: readonly Compared[], next: readonly Compared[]): Change[] | null {
  const all = [...base, ...next];
  if (all.some((report) => !report[section])) return null;
  // One side's HSA calls have not appeared just because the other did not trace them.
  const domains = all.map(({ calls }) => new Set(calls?.map(({ domain }) => domain)));
  const isShared = ({ domain }: Entry): boolean =>
    domain !== 'HSA_API' || domains.every((set) => set.has(domain));
  const [before, after] = [base, next].map((reports) =>
    reports.map((report) => {
      const entries = (report[section] as readonly Entry[]).filter(isShared);
      return { runs: report.runs, byName: new Map(entries.map((entry) => [entry.name, entry])) };
    }),
  );
  const names = [...new Set([...before, ...after].flatMap(({ byName }) => [...byName.keys()]))];
  const samplesOf = (side: typeof before, name: string): Entry[] =>
    side.flatMap(({ byName }) => byName.get(name) ?? []);
  const hasAll = (samples: readonly Entry[], key: 'median_ns' | 'total_ns'): boolean =>
    samples.length > 0 && samples.every((sample) => Number.isFinite(sample[key]));
  const common = names.filter((name) =>
    [before, after].every((side) => hasAll(samplesOf(side, name), 'median_ns')),
  );
  const judged = judge(common.map((name): Pair => [samplesOf(before, name), samplesOf(after, name)]));
  const judgements = new Map(common.map((name, i) => [name, judged[i]]));

  function figuresOf(side: typeof before, name: string): Figures | null {
    const samples = samplesOf(side, name);
    if (samples.length === 0) return null;
    const perRun = (key: 'calls' | 'total_ns' | 'bytes'): number =>
      median(side.map(({ runs, byName }) => (byName.get(name)?.[key] ?? 0) / runs));
    return {
      calls: perRun('calls'),
      total_ns: hasAll(samples, 'total_ns') ? Math.round(perRun('total_ns')) : Number.NaN,
      median_ns: hasAll(samples, 'median_ns')
        ? Math.round(median(samples.map(({ median_ns }) => median_ns)))
        : Number.NaN,
      ...(section === 'copies' && {
        bytes: samples.some(({ bytes }) => bytes === null) ? null : Math.round(perRun('bytes')),
      }),
    };
  }

  const moved = (it: Change): number => Math.abs((it.new?.total_ns ?? 0) - (it.base?.total_ns ?? 0)) || 0;
  return names
    .map((name) => changeOf(name, figuresOf(before, name), figuresOf(after, name), judgements.get(name)))
    .sort((a, b) => moved(b) - moved(a));
}

function changeOf(name: string, base: Figures | null, next: Figures | null, judgement?: Judgement): Change {
  if (!judgement)
    return {
      name,
      status: !base ? 'appeared' : next ? 'unknown' : 'vanished',
      base,
      new: next,
      median_change: null,
      noise: null,
    };
  const { change, noise, isReal } = judgement;
  const share = (logarithm: number): number => Number(Math.expm1(Math.min(logarithm, 100)).toFixed(6));
  const status = !isReal ? 'same' : change > 0 ? 'slower' : 'faster';
  return { name, status, base, new: next, median_change: share(change), noise: share(noise) };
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
