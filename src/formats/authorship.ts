// Whether rocprofv3 may have written a file that no run file lists. Our own release 0.1.0 wrote no run files either.
import { statSync } from 'node:fs';
import { UserError } from '../base/errors';
import { readHead } from '../base/files/read-text';
import { runIdOf } from '../model/job/run-id';
import type { Trace } from '../model/trace';
import type { Input } from './reading/inputs/find';
import { repeats } from './reading/inputs/repeats';
import { REGISTRY } from './registry';

const HEAD_BYTES = 256 << 10;
/** The Perfetto SDK begins a trace with its configuration and its own version. */
const PERFETTO_SDK = /track_event|Perfetto v\d/;
const PERFETTO_HEAD_BYTES = 2048;

/** A trace that is being converted, and where it came from. */
export interface Source {
  readonly part: Trace;
  readonly input?: Input;
}

/** Undefined for a file that does not tell by itself, such as one of statistics. */
export async function mayBeRocprofv3s(path: string, source: Source): Promise<boolean | undefined> {
  if (statSync(path).size === 0) return false;
  const head = async (): Promise<string> => (await readHead(path, HEAD_BYTES)).toString('latin1');
  try {
    if (path.endsWith('_trace.csv')) return !(await isCsvOf(path, source));
    if (path.endsWith('_results.db')) return !(await isOurDatabase(path));
    if (path.endsWith('_results.json')) return !(await head()).includes('"verdict"');
    if (path.endsWith('_config.json')) return !(await head()).includes('"name": "rocprof-ts"');
    if (path.endsWith('_results.otf2')) return !(await head()).includes('rocprof-ts');
    if (path.endsWith('_results.pftrace'))
      return PERFETTO_SDK.test((await head()).slice(0, PERFETTO_HEAD_BYTES));
  } catch (error) {
    if (error instanceof UserError) return true;
    throw error;
  }
  return /_(agent_info|\w+_stats)\.csv$|\.txt$/.test(path) ? undefined : false;
}

/** Our CSV files look like rocprofv3's, so only the records of a run of ours can tell. */
async function isCsvOf(path: string, { part, input }: Source): Promise<boolean> {
  if (!input || !runIdOf(part) || !(await (await import('./csv/table')).headerOf(path))) return false;
  const fingerprint = await (await REGISTRY.csv.read()).fingerprint([path]);
  return fingerprint !== undefined && repeats({ format: 'csv', paths: [path] }, fingerprint, part, input);
}

async function isOurDatabase(path: string): Promise<boolean> {
  const sql = "SELECT 1 FROM rocpd_metadata WHERE tag = 'verdict'";
  return (await import('./rocpd/open')).withDatabase(
    path,
    (sqlite) => sqlite.prepare(sql).get() !== undefined,
  );
}
