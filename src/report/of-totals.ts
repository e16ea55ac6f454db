// The report on an input that has totals and no timeline. NaN stands for the quantiles, which JSON prints as null.

import type { GroupTiming } from '../analysis/figures';
import { kernelShares } from '../analysis/kernels/shares';
import { longestFirst } from '../analysis/totals/durations';
import { type Group, NameGroups } from '../analysis/totals/name-groups';
import type { Domain } from '../model/domains';
import { foldedProblems } from '../model/job/first-death';
import { joinTraces } from '../model/joined';
import { isApiCall } from '../model/operation';
import { verdictOf } from '../model/outcome/verdict';
import type { Total, Totals } from '../model/totals';
import { type KernelNaming, namer } from '../model/views/kernel-names';
import { type Charts, REPORT_FORMAT, REPORT_VERSION, type Report } from './report';

const NO_CURVES = { startNs: 0, stepNs: 0, lines: [] };
export const NO_CHARTS: Charts = {
  utilisation: NO_CURVES,
  memory: NO_CURVES,
  histograms: [],
  excerpts: [],
  processCount: 0,
};
export const NO_QUANTILES = { p25_ns: NaN, median_ns: NaN, p75_ns: NaN, p99_ns: NaN };

const TABLED: readonly Domain[] = ['KERNEL_DISPATCH', 'MARKER_API', 'MEMORY_COPY'];

/** Only run files tell runs apart. */
export function totalsByRun(all: readonly Totals[]): Totals[][] {
  const ids = new Set(all.map(({ run }) => run?.runId));
  return Array.from(ids, (id) => all.filter(({ run }) => run?.runId === id));
}

export function reportOfTotals(
  all: readonly Totals[],
  naming: KernelNaming,
  note: (text: string) => void,
): Report {
  const rows = all.flatMap((it) => it.rows);
  const of = (domain: Domain): Total[] => rows.filter((row) => row.domain === domain);
  const domains = [...new Set(rows.map(({ domain }) => domain))];
  const callDomains = domains.filter((domain) => isApiCall({ domain }));
  for (const domain of domains.filter((it) => !TABLED.includes(it) && !callDomains.includes(it)))
    note(`the totals of ${domain} are passed over: a report has no table for them.`);
  const symbols = of('KERNEL_DISPATCH').map(({ name }) => name);
  const namesOf = namer(symbols, naming);
  const orNull = <T>(list: T[]): T[] | null => (list.length > 0 ? list : null);
  // A mark takes no time, and is no range.
  const ranges = of('MARKER_API').filter(({ totalNs }) => totalNs > 0);
  const sections = {
    kernels: orNull(timings(of('KERNEL_DISPATCH'), (name) => namesOf(name).formatted)),
    calls: orNull(
      longestFirst(
        callDomains.flatMap((domain) => timings(of(domain), String).map((it) => ({ ...it, domain }))),
      ),
    ),
    ranges: orNull(timings(ranges, String, true).map((it) => ({ ...it, gpu_ns: null }))),
    copies: orNull(
      timings(of('MEMORY_COPY'), directionOf).map((it) => ({ ...it, bytes: null, bytes_per_second: null })),
    ),
  };
  const runs = all.flatMap(({ run }) => run ?? []);
  const run = runs.length > 0 ? joinTraces(runs) : undefined;
  const verdict = run && verdictOf({ ...run, isUnverified: run.isUnverified || runs.length < all.length });
  return {
    format: REPORT_FORMAT,
    version: REPORT_VERSION,
    complete: verdict?.complete ?? null,
    ...(verdict?.died && { died: verdict.died }),
    problems: run ? foldedProblems(run).map(({ message }) => message) : [],
    filtered: verdict?.filtered ?? [],
    ...(verdict?.overwritten && { overwritten: verdict.overwritten }),
    totals_only: true,
    unknown: [
      ...(rows.some(({ totalNs }) => Number.isNaN(totalNs)) ? ['durations'] : []),
      ...['the timeline', 'medians', "GPUs' busy and idle time"],
      ...Object.entries(sections).flatMap(([section, list]) => (list ? [] : [section])),
      'memory',
    ],
    runs: totalsByRun(all).length,
    records: rows.reduce((sum, { calls }) => sum + calls, 0),
    processes: [],
    gpus: null,
    steps: null,
    steady: null,
    ...sections,
    ...kernelShares(sections.kernels, naming.mangled),
    launch_latency: null,
    memory: null,
    errors: null,
    findings: [],
  };
}

function directionOf(operation: string): string {
  const [, from, to] = /^MEMORY_COPY_(HOST|DEVICE)_TO_(HOST|DEVICE)$/.exec(operation) ?? [];
  return from ? `${from} to ${to}`.toLowerCase() : operation;
}

/** The rows that are shown under one name are added up. */
function timings(rows: readonly Total[], shown: (name: string) => string, areRanges = false): GroupTiming[] {
  const groups = new NameGroups();
  const sums = new Map<Group, { calls: number; total_ns: number }>();
  for (const { name, calls, totalNs } of rows.toSorted((a, b) => b.totalNs - a.totalNs)) {
    const group = groups.of(shown(name), areRanges);
    const sum = sums.get(group) ?? { calls: 0, total_ns: 0 };
    sums.set(group, { calls: sum.calls + calls, total_ns: sum.total_ns + totalNs });
  }
  const list = Array.from(sums, ([{ name, isRest }, sum]) => ({
    name,
    ...sum,
    ...NO_QUANTILES,
    ...(isRest && { rest: true as const }),
  }));
  return list.some(({ total_ns }) => Number.isNaN(total_ns))
    ? list.sort((a, b) => b.calls - a.calls)
    : longestFirst(list);
}
