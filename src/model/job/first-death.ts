// When a job dies, one rank usually began it, and the launcher or a lost connection ended the others.
import { groupBy } from '../../base/group-by';
import { counted } from '../../base/text/text';
import { timeText } from '../../base/text/units';
import { partsOf } from '../joined';
import { NOTHING_LOST } from '../outcome/endings';
import type { Death, Problem, Trace } from '../trace';
import { byJob } from './jobs';
import { rankOf } from './rank';
import { ranksText } from './rank-ranges';

export interface JobDeath {
  /** The rank that died first, with its host and pid. Null if several died too close together to tell. */
  readonly rank: number | null;
  readonly hostname: string | null;
  readonly pid: number | null;
  /** Every rank that died, from the first. */
  readonly ranks: readonly number[];
  /** Two sentences at most: who died first and what it was doing, and what became of the others. */
  readonly lines: readonly string[];
}

/** The collector looks at least every 16 ms, and the wall clocks of hosts differ by a little. */
const RESOLUTION_MS = 20;
/**
 * How much later than its recorded time a rank may have died, if rocprof-ts was killed too or the launcher sent
 * SIGKILL. A collector notes the time only once a second.
 */
const UNSEEN_MS = 1000;
/** Ranks that are stopped together, as at a time limit, go in no particular order. */
const STOPPING_MS = 2000;
const MOST_GROUPS = 3;

/** The deaths in all parts of a trace, each once. Every file of a run lists the deaths of the whole run. */
function deathsOf(trace: Trace): Death[] {
  const all = partsOf(trace).flatMap(({ deaths = [] }) => deaths);
  return [...new Map(all.map((it) => [`${it.run} ${it.host} ${it.rank} ${it.pid}`, it])).values()];
}

/** Who died first in the earliest job that lost a rank. Undefined for the trace of one rank, which cannot tell. */
export function jobDeathOf(trace: Trace): JobDeath | undefined {
  const all = deathsOf(trace);
  if (all.length === 0) return undefined;
  const traced = trace.processes.flatMap(({ environment }) => rankOf(environment)?.rank ?? []);
  if (new Set([...traced, ...all.map(({ rank }) => rank)]).size < 2) return undefined;
  const deaths = byJob(all)[0].toSorted((a, b) => a.toMs - b.toMs);
  const firsts = firstsOf(deaths);
  const isFirst = new Set(firsts);
  const others = deaths.filter((it) => !isFirst.has(it));
  const first = firsts.length === 1 ? firsts[0] : undefined;
  return {
    rank: first?.rank ?? null,
    hostname: first?.host || null,
    pid: first?.pid || null,
    ranks: [...firsts, ...others].map(({ rank }) => rank),
    lines: [
      first ? firstLine(first, others.length > 0) : tieLine(firsts, others.length > 0),
      ...(others.length > 0 ? [othersLine(others, firsts[0])] : []),
    ],
  };
}

/**
 * The ranks that may have died first. Those that failed by themselves go before those that were stopped. `deaths` are
 * in the order of time.
 */
function firstsOf(deaths: readonly Death[]): Death[] {
  const latestMs = ({ toMs, cause }: Death): number =>
    toMs + (cause === 'with-tracer' || cause === 'killed' ? UNSEEN_MS : 0);
  const firstMs = deaths.reduce((least, it) => Math.min(least, latestMs(it)), Infinity);
  const own = deaths.filter((it) => isOwn(it) && it.toMs <= firstMs + RESOLUTION_MS);
  return own.length > 0 ? own : deaths.filter((it) => !isOwn(it) && it.toMs <= firstMs + STOPPING_MS);
}

const isOwn = ({ cause }: Death): boolean => cause === 'own';
const doing = ({ how, activity }: Death): string => (activity ? `${how} in ${activity}` : how);

function firstLine(death: Death, hasOthers: boolean): string {
  const { rank, pid, host } = death;
  const who = `rank ${rank} (${pid ? `process ${pid} ` : ''}on ${host || 'an unnamed host'})`;
  return hasOthers ? `${who} died first: it ${doing(death)}.` : `${who} ${doing(death)}.`;
}

function tieLine(deaths: readonly Death[], hasOthers: boolean): string {
  const when = hasOthers
    ? 'first, too close together to tell their order'
    : 'together, and none is known to be the first';
  return `${counted(deaths.length, 'rank')} died ${when}: ${folded(deaths)}.`;
}

function othersLine(deaths: readonly Death[], first: Death): string {
  const lastMs = deaths[deaths.length - 1].toMs - first.toMs;
  const isTimed = lastMs >= RESOLUTION_MS && [first, ...deaths].every(({ cause }) => cause !== 'with-tracer');
  return `then${isTimed ? `, within ${timeText(lastMs * 1e6)},` : ''} ${folded(deaths)}.`;
}

/** Ranks that ended alike are named together. The smallest groups come first, since they are the ones to look at. */
function folded(deaths: readonly Death[]): string {
  const byActivity = groupBy(deaths, doing);
  const groups = [...(byActivity.size > MOST_GROUPS ? groupBy(deaths, ({ how }) => how) : byActivity)];
  const said = groups
    .sort(([, a], [, b]) => a.length - b.length)
    .map(([what, alike]) => {
      const ranks = alike.map(({ rank }) => rank).sort((a, b) => a - b);
      return `${ranksText(ranks)} ${ranks.length > 1 ? what.replace(/^was /, 'were ') : what}`;
    });
  const rest = groups.slice(MOST_GROUPS).flatMap(([, alike]) => alike);
  const more = rest.length > 0 ? [`${counted(rest.length, 'more rank')} ended otherwise`] : [];
  return [...said.slice(0, MOST_GROUPS), ...more].join('; ');
}

/** The pids of the ranks that `jobDeathOf` tells of, which need no sentence of their own. */
export function toldPids(trace: Trace): ReadonlySet<number | undefined> {
  return new Set(jobDeathOf(trace) ? byJob(deathsOf(trace))[0].map(({ pid }) => pid) : []);
}

/** The trace's problems, with those of all killed ranks joined into one. */
export function foldedProblems(trace: Trace): readonly Problem[] {
  const { problems } = trace;
  const pids = toldPids(trace);
  const isTold = ({ kind, pid }: Problem): boolean => kind === 'killed' && pids.has(pid);
  const killed = problems.filter(isTold);
  if (killed.length < 2) return problems;
  const comfort = killed.every(({ message }) => message.endsWith(NOTHING_LOST)) ? NOTHING_LOST : '';
  const message = `${counted(killed.length, 'rank')} were killed.${comfort}`;
  return [{ kind: 'killed', message }, ...problems.filter((it) => !isTold(it))];
}
