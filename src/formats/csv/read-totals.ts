// Reads the CSV files that have no timeline: statistics, and lists of dispatches without times.
import { DOMAINS, type Domain } from '../../model/domains';
import type { Total } from '../../model/totals';
import { countersNote, hasCounters, withoutClone } from './columns';
import { CounterRows } from './counter-rows';
import type { Header } from './dialect';
import { traceColumnsOf } from './read-rows';
import { CsvRow } from './row';
import { statsNameOf } from './stats-name';
import { headerOf, readCsvRows } from './table';

type Note = (text: string) => void;

/** The least that the rounded percentages of a whole file add up to. */
const ALL_PERCENT = 99;

/** Where a file's name does not tell its domain, each row's name must. Others are kernels. */
const DOMAIN_OF_NAME: readonly (readonly [RegExp, Domain])[] = [
  [/^(__)?hip[A-Z]\w+$/, 'HIP_API'],
  [/^hsa_\w+$/, 'HSA_API'],
  [/^nccl(?!Dev|Kernel)[A-Z][a-zA-Z]+$/, 'RCCL_API'],
  [/^(MPI_[A-Z][a-z_]+|(send|receive)_started|request_completed)$/, 'MPI_API'],
  [/^(MEMORY_COPY_\w+|Copy(Host|Device)To(Host|Device))$/, 'MEMORY_COPY'],
  [/^MEMORY_ALLOCATION_\w+$/, 'MEMORY_ALLOCATION'],
  [/^SCRATCH_MEMORY_\w+$/, 'SCRATCH_MEMORY'],
];

/** `paths` share a prefix. A run may write a domain in both tools' layouts, so each comes from the file that tells most. */
export async function readTotals(paths: readonly string[], note: Note): Promise<Total[]> {
  const [timed, counted, wholes]: Total[][][] = [[], [], []];
  for (const path of paths) {
    const row = new CsvRow((await headerOf(path)) as Header);
    if (row.header.sort === 'untimed') {
      counted.push(await countDispatches(path, row, note));
    } else {
      const rows = await readStatistics(path, row, note);
      (rows.some(({ name, domain }) => name === wholeOf(domain)) ? wholes : timed).push(rows);
    }
  }
  const known = new Set<Domain>();
  return [...timed, ...counted, ...wholes].flatMap((rows) => {
    const fresh = rows.filter(({ domain }) => !known.has(domain));
    for (const { domain } of fresh) known.add(domain);
    return fresh;
  });
}

/** The row of `domain_stats.csv`, which names nothing finer. */
const wholeOf = (domain: Domain): string => `(all of ${domain})`;

async function readStatistics(path: string, row: CsvRow, note: Note): Promise<Total[]> {
  const [name, calls, total] = ['Name', 'Calls', 'TotalDurationNs'].map((heading) => row.column(heading));
  const told = statsNameOf(path).domain;
  const share = row.column('Percentage');
  const rows: Total[] = [];
  let [allCalls, percent] = [0, 0];
  await readCsvRows(path, row, () => {
    calls.require();
    total.require();
    const text = name.text();
    // Someone has summed up the rows in a spreadsheet.
    if (
      /^\s*((grand )?totals?|sum):?\s*$/i.test(text) &&
      calls.number() === allCalls &&
      !(percent < ALL_PERCENT)
    )
      return;
    allCalls += calls.number();
    percent += Number.parseFloat(share.word().replace(',', '.'));
    const whole = told ? undefined : DOMAINS.find((it) => it === text);
    const shown = told ?? whole ?? DOMAIN_OF_NAME.find(([pattern]) => pattern.test(text))?.[1];
    if (!shown) note(`the name of ${path} does not tell what it sums up, so its rows are taken for kernels.`);
    const domain = shown ?? 'KERNEL_DISPATCH';
    if (domain !== 'MARKER_API') name.require();
    const own =
      domain === 'MEMORY_COPY'
        ? copyOperation(text)
        : domain === 'KERNEL_DISPATCH'
          ? withoutClone(text)
          : text;
    if (calls.number() > 0)
      rows.push({
        domain,
        name: whole ? wholeOf(whole) : own,
        calls: calls.number(),
        totalNs: total.number(),
      });
  });
  if (percent > 0 && percent < ALL_PERCENT)
    note(`the rows of ${path} add up to ${Math.round(percent)}% of its time, so it lacks some.`);
  return rows;
}

/** Legacy rocprof's `CopyHostToDevice` is `MEMORY_COPY_HOST_TO_DEVICE`. */
function copyOperation(name: string): string {
  const [, from, to] = /^Copy(Host|Device)To(Host|Device)$/.exec(name) ?? [];
  return from ? `MEMORY_COPY_${from}_TO_${to}`.toUpperCase() : name;
}

async function countDispatches(path: string, row: CsvRow, note: Note): Promise<Total[]> {
  const columns = traceColumnsOf(row);
  const counterRows = columns.counter.exists ? new CounterRows() : undefined;
  const counts = new Map<string, number>();
  await readCsvRows(path, row, () => {
    if (counterRows && !counterRows.isFirst(columns)) return;
    columns.kernelName.require();
    const name = withoutClone(columns.kernelName.text());
    counts.set(name, (counts.get(name) ?? 0) + 1);
  });
  note(`${path} has no timestamps, so its kernels are only counted. Legacy rocprof needs --timestamp on.`);
  if (hasCounters(row.header.columns)) note(countersNote(path));
  return Array.from(counts, ([name, calls]) => ({
    domain: 'KERNEL_DISPATCH',
    name,
    calls,
    totalNs: Number.NaN,
  }));
}
