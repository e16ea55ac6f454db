// Reads the CSV files that share a prefix, as one trace.
import { basename, dirname, resolve } from 'node:path';
import { at } from '../../base/errors';
import { timeText } from '../../base/text/units';
import type { Identity, Problem } from '../../model/trace';
import type { Reader, Reading, TraceFingerprint } from '../reading/reader';
import { Timestamp } from '../reading/timestamp';
import { readSystem } from '../rocprofv3/read-objects';
import { savedTrace } from '../rocprofv3/run';
import { stemOf } from '../rocprofv3/stem';
import { yieldsToKernelTrace } from './columns';
import { CounterRows } from './counter-rows';
import type { Header, Sort } from './dialect';
import { CsvAgents } from './read-agents';
import { CsvProcess, type TraceColumns, traceColumnsOf } from './read-rows';
import { CsvRow } from './row';
import { headerOf, readCsvRows } from './table';

/** The order of reading: calls tell which process a thread is of, and kernels and copies which agents are GPUs. */
const ORDER: readonly Sort[] = ['agents', 'calls', 'dispatches', 'copies', 'memory'];
const SPREADSHEET_ROWS = 1 << 20;
const STRAY_NS = 1e9;

interface FileSpan {
  readonly path: string;
  readonly span: readonly [Timestamp, Timestamp];
}

async function inOrder(paths: readonly string[]): Promise<{ path: string; header: Header }[]> {
  const files = await Promise.all(
    paths.map(async (path) => ({ path, header: (await headerOf(path)) as Header })),
  );
  return files.sort((a, b) => ORDER.indexOf(a.header.sort) - ORDER.indexOf(b.header.sort));
}

export const csvReader: Reader = {
  async fingerprint(paths) {
    let fingerprint: TraceFingerprint | undefined;
    for (const { path, header } of await inOrder(paths)) {
      if (fingerprint || header.sort === 'agents') continue;
      const { row, thread, start } = traceColumnsOf(new CsvRow(header));
      await readCsvRows(path, row, () => {
        fingerprint = {
          thread: thread.number() || undefined,
          atNs: row.readTimestamp(start, new Timestamp()).toBigInt(),
          ...(yieldsToKernelTrace(header.columns) && { isRecord: true }),
        };
        return true;
      });
    }
    return fingerprint;
  },

  async read(paths, reading) {
    const agents = new CsvAgents();
    const processes = new Map<string | number, CsvProcess>();
    const named: CsvProcess[] = [];
    const problems: Problem[] = [];
    const spans: FileSpan[] = [];

    /** Of rocprofv3's traces only calls name their process, and only `rocpd convert` gives every row a `Guid`. */
    function processOf(columns: TraceColumns): CsvProcess {
      const pid = columns.process.number() || 0;
      const thread = columns.thread.number();
      const key = columns.guid.word() || pid;
      if (!key) {
        const owner =
          named.length === 1 ? named[0] : named.find(({ builder }) => builder.threads.has(thread));
        if (owner) return owner;
      }
      let process = processes.get(key);
      if (!process) {
        process = new CsvProcess(pid, agents, reading);
        processes.set(key, process);
        if (key) named.push(process);
      }
      return process;
    }

    for (const { path, header } of await inOrder(paths)) {
      const isAgents = header.sort === 'agents';
      const row = new CsvRow(header);
      const columns = traceColumnsOf(row);
      const counterRows = columns.counter.exists ? new CounterRows() : undefined;
      const lines = await readCsvRows(path, row, () => {
        if (isAgents) agents.describe(row);
        else if (!counterRows || counterRows.isFirst(columns)) processOf(columns).add(columns);
      });
      const { span } = row;
      if (isAgents) agents.finishDescribing();
      if (span && !isAgents) spans.push({ path, span });
      if (lines === SPREADSHEET_ROWS) {
        const message = `${path} has exactly as many rows as a spreadsheet holds, so it was probably cut by one. Use the file as it was written.`;
        problems.push({ kind: 'cut', message });
      }
    }
    noteStrays(spans, reading);
    try {
      const identity = identityIn(paths[0]);
      const all = [...processes.values()].map((process) => process.finish(identity));
      return all.length > 0 ? [{ ...savedTrace(all, readSystem(undefined)), problems }] : [];
    } catch (error) {
      throw at(paths[0], error);
    }
  },
};

/**
 * Notes files whose times lie apart. A run leaves an earlier one's files in place for the domains that it did not
 * trace.
 */
function noteStrays(spans: readonly FileSpan[], { note }: Reading): void {
  const [first, ...later] = spans.toSorted((a, b) => a.span[0].since(b.span[0]));
  let last = first;
  for (const next of later) {
    const gapNs = next.span[0].since(last.span[1]);
    if (gapNs > STRAY_NS)
      note(
        `${next.path} begins ${timeText(gapNs)} after ${last.path} ends. If they are of different runs, name the files of one.`,
      );
    if (next.span[1].since(last.span[1]) > 0) last = next;
  }
}

/** What the usual names tell: `HOST/PID_…`, and `…_rankN_…`. */
function identityIn(path: string): Partial<Identity> {
  const [, pid, rank] =
    /^(?:(\d{1,7})(?=_rank|$)|.*?)(?:_rank(\d{1,9}))?(?:_pid\d+(?:_\d+)?)?$/s.exec(stemOf(path)) ?? [];
  return {
    ...(pid && { pid: Number(pid), hostname: basename(dirname(resolve(path))) }),
    ...(rank && { environment: { RANK: rank } }),
  };
}
