// Reads a rocpd database, ours or rocprofv3's, merged or not. It goes by the tables, as views differ by release.
import { at, UserError } from '../../base/errors';
import type { Trace } from '../../model/trace';
import { ProcessBuilder } from '../reading/builder';
import type { Reader, Reading } from '../reading/reader';
import { Timestamp } from '../reading/timestamp';
import { readAgents } from '../rocprofv3/agents';
import { bigintIn, type Loose, numberIn, parseOrNothing, textIn } from '../rocprofv3/loose';
import { readCode, readSystem } from '../rocprofv3/read-objects';
import { environmentIn, fateIn, savedTrace } from '../rocprofv3/run';
import type { Row } from '../sqlite/tables';
import { suffixesIn, withDatabase } from './open';
import { RocpdRecords } from './read-records';
import { readStacks } from './stacks';
import { Tables } from './tables';

const PROCESSES =
  'SELECT n.*, p.* FROM {info_process} p LEFT JOIN {info_node} n ON n.id = p.nid ORDER BY p.id';

const JOINED = ['info_node', 'info_process', 'event', 'track'];

export const rocpdReader: Reader = {
  fingerprint: async ([path]) =>
    withDatabase(path, (sqlite) => {
      const suffixes = suffixesIn(sqlite);
      const [process] = suffixes.length === 1 ? new Tables(sqlite, sqlite, suffixes[0]).all(PROCESSES) : [];
      return (
        process && {
          hostname: textIn(process.hostname),
          thread: numberIn(process.pid),
          atNs: bigintIn(process.init) ?? -1n,
        }
      );
    }),

  read: async ([path], reading) =>
    withDatabase(path, (sqlite) =>
      withDatabase(path, (scanner) => {
        try {
          const traces = suffixesIn(sqlite).flatMap((suffix) => {
            const tables = new Tables(sqlite, scanner, suffix);
            for (const table of JOINED) tables.requireKey(table, 'id');
            return tables.all(PROCESSES).map((process) => readProcess(tables, process, reading));
          });
          if (traces.length > 0) return traces;
          throw new UserError(
            "it has no process in ROCm 7's rocpd tables. Give a database that rocprofv3 or rocprof-ts wrote.",
          );
        } catch (error) {
          throw at(path, error);
        }
      }),
    ),
};

/** The two rows of `rocpd_metadata` that only our databases have. */
export function metadataIn(tables: Tables): Record<'verdict' | 'run', Loose> {
  const metadata = new Map(tables.all('SELECT * FROM {metadata}').map(({ tag, value }) => [tag, value]));
  const [verdict, run] = ['verdict', 'run'].map((tag) => parseOrNothing(metadata.get(tag)));
  return { verdict, run };
}

function readProcess(tables: Tables, row: Row, reading: Reading): Trace {
  const { verdict, run } = metadataIn(tables);
  const rowsOf = (table: string): Row[] =>
    tables.all(`SELECT * FROM {${table}} WHERE pid = ? AND id >= 0`, row.id);
  /** A row's `extdata` is the object that JSON has. The columns say less, but always say it. */
  const objectOf = (it: Row, renamed: object): Loose =>
    ({ ...it, ...parseOrNothing(it.extdata), ...renamed }) as Loose;

  const agents = rowsOf('info_agent').sort((a, b) => numberIn(a.logical_index) - numberIn(b.logical_index));
  const agentIndexes = new Map(agents.map(({ id }, index) => [Number(id), index]));
  const agentOf = (id: unknown): number =>
    (id !== null ? agentIndexes.get(Number(id)) : undefined) ?? Number.NaN;
  const code = readCode(
    {
      codeObjects: rowsOf('info_code_object').map((it) =>
        objectOf(it, { code_object_id: it.id, agent_id: it.agent_id }),
      ),
      kernels: rowsOf('info_kernel_symbol')
        .filter((it) => it.kernel_name)
        .map((it) => objectOf(it, { kernel_id: it.id })),
      hostFunctions: [],
    },
    agentOf,
  );
  const builder = new ProcessBuilder(reading);
  const stored = readStacks(tables);
  new RocpdRecords(tables, row.id, builder, agentOf, code.kernels, reading, stored).readAll();
  for (const time of [bigintIn(row.init), bigintIn(row.fini)])
    if (time) builder.time(new Timestamp().set(time));
  const process = builder.finish({
    hostname: textIn(row.hostname),
    pid: numberIn(row.pid) || 0,
    parentPid: numberIn(row.ppid) || 0,
    command: row.command ? textIn(row.command).split(' ') : [],
    environment: environmentIn(parseOrNothing(row.environment)),
    fate: fateIn(run),
    stacks: stored?.stacks,
    agents: readAgents(
      agents.map((it) => objectOf(it, { type: it.type === 'GPU' ? 2 : 1, node_id: it.absolute_index })),
    ),
    ...code,
  });
  return savedTrace([process], readSystem(row as Loose), verdict, run);
}
