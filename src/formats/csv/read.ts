// Reads the CSV files that share a prefix, as one trace.
import { basename, dirname, resolve } from 'node:path';
import { at } from '../../base/errors';
import { timeText } from '../../base/text/units';
import type { Identity, Problem } from '../../model/trace';
import type { Reading } from '../reading/builder';
import type { Glimpse, Reader } from '../reading/reader';
import { readSystem } from '../rocprofv3/read-objects';
import { savedTrace } from '../rocprofv3/run';
import { stemOf } from '../rocprofv3/stem';
import type { Header, Sort } from './dialect';
import { CsvAgents } from './read-agents';
import { CsvProcess } from './read-rows';
import { type CsvRow, headerOf, readRows } from './table';

/** Calls tell which process a thread is of, and kernels and copies which agents are GPUs. */
const ORDER: readonly Sort[] = ['agents', 'calls', 'dispatches', 'copies', 'memory'];
const SPREADSHEET_ROWS = 1 << 20;
const STRAY_NS = 1e9;

interface Span {
  readonly path: string;
  readonly span: readonly [bigint, bigint];
}

async function inOrder(paths: readonly string[]): Promise<{ path: string; header: Header }[]> {
  const files = await Promise.all(
    paths.map(async (path) => ({ path, header: (await headerOf(path)) as Header })),
  );
  return files.sort((a, b) => ORDER.indexOf(a.header.sort) - ORDER.indexOf(b.header.sort));
}

export const csvReader: Reader = {
  async glimpse(paths) {
    let glimpse: Glimpse | undefined;
    for (const { path, header } of await inOrder(paths)) {
      if (glimpse || header.sort === 'agents') continue;
      await readRows(path, header, (row) => {
        glimpse = { thread: row.number('Thread_Id') || undefined, atNs: row.timestamp('Start_Timestamp') };
        return true;
      });
    }
    return glimpse;
  },

  async read(paths, reading) {
    const agents = new CsvAgents();
    const processes = new Map<string, CsvProcess>();
    const problems: Problem[] = [];
    const spans: Span[] = [];

    /** Only calls name their process, and only `rocpd convert` gives every row a `Guid`. */
    function processOf(row: CsvRow): CsvProcess {
      const [pid, thread] = [row.number('Process_Id') || 0, row.number('Thread_Id')];
      const key = row.word('Guid') || (pid ? `${pid}` : '');
      if (!key) {
        const named = [...processes].flatMap(([name, process]) => (name ? [process] : []));
        const owner =
          named.length === 1 ? named[0] : named.find(({ builder }) => builder.threads.has(thread));
        if (owner) return owner;
      }
      const process = processes.get(key) ?? new CsvProcess(pid, agents, reading);
      processes.set(key, process);
      return process;
    }

    for (const { path, header } of await inOrder(paths)) {
      const isAgents = header.sort === 'agents';
      const { lines, span } = await readRows(path, header, (row) =>
        isAgents ? agents.describe(row) : processOf(row).add(row),
      );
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

/** A run leaves alone the files of an earlier one, of the domains that it did not trace. */
function noteStrays(spans: readonly Span[], { note }: Reading): void {
  const [first, ...later] = spans.toSorted((a, b) => Number(a.span[0] - b.span[0]));
  let last = first;
  for (const next of later) {
    const gapNs = Number(next.span[0] - last.span[1]);
    if (gapNs > STRAY_NS)
      note(
        `${next.path} begins ${timeText(gapNs)} after ${last.path} ends. If they are of different runs, name the files of one.`,
      );
    if (next.span[1] > last.span[1]) last = next;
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
