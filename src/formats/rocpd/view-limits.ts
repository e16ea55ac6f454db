// `query` runs a database's own views, and SQLite cannot be interrupted. So a view that is not plainly bounded is
// first tried in a process of its own, under limits.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import type { Database } from 'better-sqlite3';
import { PlacedError } from '../../base/errors';
import { SQLITE_ADDON, SQLITE_SCRIPT } from '../../base/paths';
import { nameToRead } from '../sqlite/connect';
import { schemaOf } from './needs';
import { eventsWithStacks } from './stacks';

const MIB = 2 ** 20;
const LEAST_SECONDS = 3;
const MIB_PER_SECOND = 4;
const MEMORY_MIB = 1024;

const VIEW_HEAD = /^CREATE VIEW \w+ AS /;
const WHOLE_TABLE = /^SELECT \* FROM \w+$/;
const EVENTS_SUFFIX = /rocpd_event(\w*) e$/;
const FOR_RANK =
  /,\s+(json_extract\(p.extdata, '\$.rank'\) AS |v\.)?rank$|\nLEFT JOIN rocpd_info_process .*guid/gm;
const LIMITED = 'ulimit -c 0; ulimit -t "$1"; ulimit -d "$2"; shift 2; exec "$@"';
/** Its arguments are the library, its addon, the database and the SQL. It ends in 0 even if that fails: the query will say why. */
const TRIAL = `const [, library, nativeBinding, name, sql] = process.argv;
  try { new (require(library))(name, { nativeBinding, readonly: true }).prepare(sql).get(); }
  catch ({ code }) { process.exitCode = Number(code === 'SQLITE_NOMEM'); }`;

interface View {
  readonly name: string;
  readonly sql: string;
}

interface PlanStep {
  readonly id: bigint;
  readonly parent: bigint;
  readonly detail: string;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

const isUnionOfTables = (sql: string): boolean =>
  sql
    .replace(VIEW_HEAD, '')
    .split(' UNION ALL ')
    .every((it) => WHOLE_TABLE.test(it) || it === eventsWithStacks(EVENTS_SUFFIX.exec(it)?.[1] ?? ''));

/** Refuses the views that `sql` names, if one of them takes far more than a file of this size can need. */
export function requireBoundedViews(sqlite: Database, path: string, sql: string): void {
  const views = sqlite.prepare<[], View>("SELECT name, sql FROM sqlite_master WHERE type = 'view'").all();
  // The files of earlier releases have the same views without the rank.
  const ours = schemaOf('views') + schemaOf('views').replace(FOR_RANK, '');
  if (views.every((view) => ours.includes(`${view.sql};`) || isUnionOfTables(view.sql))) return;
  const words = new Set(sql.toLowerCase().match(/\w+/g));
  const isNamed = ({ name }: View): boolean =>
    (name.toLowerCase().match(/\w+/g) ?? []).every((it) => words.has(it));
  const seconds = LEAST_SECONDS + Math.floor(statSync(path).size / MIB / MIB_PER_SECOND);
  for (const { name } of views.filter(isNamed)) {
    const trial = trialOf(sqlite, name);
    if (!trial || endsInTime(path, trial, seconds)) continue;
    throw new PlacedError(
      `${path}: the view ${name.slice(0, 80)} is endless or huge: it passed the limit of ${seconds} s or ${MEMORY_MIB} MiB. Query the tables, or use the file as it was written.`,
    );
  }
}

/** SQL that works out every cell of a view. Undefined if the view needs no trial, or is faulty. */
function trialOf(sqlite: Database, view: string): string | undefined {
  const all = `SELECT * FROM ${quoted(view)}`;
  try {
    if (isLinear(sqlite.prepare<[], PlanStep>(`EXPLAIN QUERY PLAN ${all}`).all())) return undefined;
    const counts = sqlite
      .prepare(all)
      .columns()
      .map(({ name }) => `count(${quoted(name)})`);
    return `SELECT ${counts} FROM ${quoted(view)}`;
  } catch {
    return undefined;
  }
}

/** Whether each loop over rows only looks up single rows by their ids. */
function isLinear(plan: readonly PlanStep[]): boolean {
  const steps = new Map(plan.map((step) => [step.id, step]));
  const repeats = (step?: PlanStep): boolean =>
    step !== undefined && (/^(CORRELATED|RECURSIVE)/.test(step.detail) || repeats(steps.get(step.parent)));
  const loops = plan.filter(
    ({ detail }) => /^(SCAN|SEARCH)/.test(detail) && !/PRIMARY KEY \(rowid=\?\)( LEFT-JOIN)?$/.test(detail),
  );
  const isOpenEnded = (step: PlanStep): boolean => repeats(step) || step.detail.includes('VIRTUAL TABLE');
  return !loops.some(isOpenEnded) && new Set(loops.map(({ parent }) => parent)).size === loops.length;
}

function endsInTime(path: string, sql: string, seconds: number): boolean {
  const limits = [`${seconds}`, `${MEMORY_MIB * 1024}`];
  const command = [process.execPath, '-e', TRIAL, SQLITE_SCRIPT, SQLITE_ADDON, nameToRead(path), sql];
  const options = { stdio: 'ignore' } as const;
  const { status, error } = spawnSync('/bin/sh', ['-c', LIMITED, 'sh', ...limits, ...command], options);
  if (error) throw error;
  return status === 0;
}
