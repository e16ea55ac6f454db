// Tools write the same dispatches into several CSV files. This chooses the files that are read, so that they count once.

import { basename, dirname, join, resolve, sep } from 'node:path';
import { groupBy } from '../../base/group-by';
import { counted } from '../../base/text/text';
import { stemOf } from '../rocprofv3/stem';
import { countersNote, hasCounters, numbersGpus, yieldsToKernelTrace } from './columns';
import type { Header } from './dialect';
import { statsNameOf } from './stats-name';
import { headerOf } from './table';

interface Files {
  readonly format: string;
  readonly paths: readonly string[];
}

interface Chosen<T> {
  readonly inputs: readonly T[];
  /** Files without a timeline, if there is nothing else: statistics, and dispatches without times. */
  readonly totals: readonly string[];
  readonly notes: readonly string[];
}

type Headers = ReadonlyMap<string, Header>;

/** The files of a rocprofiler-compute workload, from the one whose times counters disturbed least. */
const PASSES = [
  /^(results_)?timestamps\./,
  /^pmc_perf\./,
  /^(results_)?(pmc_perf_|SQC?_)\w+\./,
  /^pmc_dispatch_info\./,
];

export async function chooseCsv<T extends Files>(all: readonly T[]): Promise<Chosen<T>> {
  const headers = new Map<string, Header>();
  for (const { format, paths } of all)
    for (const path of format === 'csv' ? paths : []) headers.set(path, (await headerOf(path)) as Header);
  const notes: string[] = [];
  const without = (inputs: readonly T[], left: ReadonlySet<string>): T[] =>
    inputs
      .map((input) => ({ ...input, paths: input.paths.filter((path) => !left.has(path)) }))
      .filter(({ paths }) => paths.length > 0);

  const onePass = without(all, otherPasses(all, headers, notes));
  const once = without(onePass, new Set(onePass.flatMap((it) => besideKernelTrace(it, headers, notes))));
  const totals = once.flatMap(({ paths }) => paths.filter((path) => lacksTimes(headers.get(path))));
  // Of two inputs that hold the same records, the first is read.
  const yields = ({ paths }: Files): number =>
    Number(paths.every((path) => yieldsToKernelTrace(headers.get(path)?.columns ?? [])));
  const timed = without(once, new Set(totals));
  const csv = timed.filter(({ format }) => format === 'csv').sort((a, b) => yields(a) - yields(b));
  const inputs = timed.map((input) => (input.format === 'csv' ? (csv.shift() as T) : input));
  // These notes are made here, since a file that repeats another is never read.
  for (const path of inputs.flatMap(({ paths }) => paths))
    if (hasCounters(headers.get(path)?.columns ?? [])) notes.push(countersNote(path));
  if (inputs.length === 0) return { inputs, totals, notes };
  const isCovered = coverOf(inputs);
  const uncovered = totals.filter((path) => !isCovered(path, headers.get(path) as Header));
  if (uncovered.length > 0)
    notes.push(
      `without a timeline, ${listed(uncovered)} cannot join a trace: passed over, unless named alone.`,
    );
  return { inputs, totals: [], notes };
}

function lacksTimes(header?: Header): boolean {
  return header?.sort === 'statistics' || header?.sort === 'untimed';
}

function listed([first, ...more]: readonly string[]): string {
  return more.length > 0 ? `${first} and ${counted(more.length, 'more file')}` : first;
}

/** rocprofiler-compute runs the program once for each set of counters. It may keep rocprofv3's own files in `out`. */
function otherPasses(inputs: readonly Files[], headers: Headers, notes: string[]): Set<string> {
  const rank = (path: string): number => PASSES.findIndex((pattern) => pattern.test(basename(path)));
  const isUntimed = (path: string): number => Number(lacksTimes(headers.get(path)));
  const passes = [...headers]
    .flatMap(([path, { columns }]) => (numbersGpus(columns) && rank(path) >= 0 ? [path] : []))
    .sort((a, b) => isUntimed(a) - isUntimed(b) || rank(a) - rank(b) || (a < b ? -1 : 1));
  const paths = passes.length > 0 ? inputs.flatMap((input) => input.paths) : [];
  const left = new Set<string>();
  for (const best of passes) {
    if (left.has(best)) continue;
    const out = join(dirname(best), 'out') + sep;
    const others = [
      ...passes.filter((path) => path !== best && dirname(path) === dirname(best)),
      ...paths.filter((path) => path.startsWith(out)),
    ];
    for (const path of others) left.add(path);
    if (others.length > 0)
      notes.push(
        `${best} has the workload's dispatches. Their repeats and counters in ${listed(others)} are passed over.`,
      );
  }
  return left;
}

/** The other files of dispatches under a kernel trace's prefix. */
function besideKernelTrace({ paths }: Files, headers: Headers, notes: string[]): string[] {
  const files = paths.flatMap((path) => {
    const { sort, columns = [] } = headers.get(path) ?? {};
    return sort === 'dispatches' || sort === 'untimed' ? [{ path, columns }] : [];
  });
  const others = files.filter(({ columns }) => yieldsToKernelTrace(columns));
  if (others.length === files.length) return [];
  for (const { path, columns } of others)
    notes.push(
      hasCounters(columns) ? countersNote(path) : `${path} is passed over for the kernel trace beside it.`,
    );
  return others.map(({ path }) => path);
}

/** Tells whether a file of statistics sums up records that `inputs` hold. */
function coverOf(inputs: readonly Files[]): (path: string, header: Header) => boolean {
  const prefixIn = (path: string, stem: string): string => resolve(dirname(path), `${stem}_`);
  const byPrefix = groupBy(inputs, ({ paths: [path] }) => prefixIn(path, stemOf(path)));
  return (path, { sort }) => {
    const { stem, domain } = statsNameOf(path);
    const holds = (file: string): boolean => {
      const ofTrace = statsNameOf(file.replace(/_trace(?=\.\w+(\.gz)?$)/i, '_stats')).domain;
      return !domain || domain === (ofTrace ?? 'KERNEL_DISPATCH');
    };
    const beside = sort === 'statistics' ? (byPrefix.get(prefixIn(path, stem)) ?? []) : [];
    return beside.some(({ format, paths }) => format !== 'csv' || paths.some(holds));
  };
}
