/** The placeholders of `-d` and `-o`. docs/formats.md lists them. */
import { basename } from 'node:path';
import { addon } from '../../base/addon/addon';
import { holdsRank, RANK_VARIABLES, rankOf } from '../../model/job/rank';
import type { Identity } from '../../model/trace';

interface Key {
  readonly value: (who: Identity, launchTime: Date) => string | number;
  /** The variables that `value` reads. */
  readonly variables?: readonly string[];
  /** The value may hold folders, and is not searched for further placeholders. */
  readonly isPath?: boolean;
}

const KEYS: Record<string, Key> = {
  argv: { value: ({ command }) => command.map(argument).join('_') },
  args: { value: args },
  argt: { value: (who) => tag(who) + args(who) },
  tag: { value: tag },
  hostname: { value: (who) => flatten(who.hostname) },
  pid: { value: (who) => who.pid },
  ppid: { value: (who) => who.parentPid },
  pgid: { value: (who) => who.groupId },
  psid: { value: (who) => who.sessionId },
  psize: { value: (who) => who.siblings },
  cwd: { value: (who) => who.cwd, isPath: true },
  job: variableKey('SLURM_JOB_ID', '0'),
  rank: { value: (who) => rankOf(who.environment)?.rank ?? 0, variables: RANK_VARIABLES },
  size: { value: (who) => rankOf(who.environment)?.size ?? 1, variables: RANK_VARIABLES },
  nid: { value: (who) => rankOf(who.environment)?.rank ?? who.pid, variables: RANK_VARIABLES },
  launch_date: timeKey('ROCPROF_DATE_FORMAT', '%F'),
  launch_time: timeKey('ROCPROF_TIME_FORMAT', '%F_%H.%M'),
};
const LETTERS: Record<string, string> = { h: 'hostname', p: 'pid', j: 'job', r: 'rank', s: 'size' };

const NAME = `(?:${Object.keys(KEYS).join('|')}|arg\\d+)`;
const VARIABLE = '\\{[A-Z0-9_]+\\}';
const PLACEHOLDER = new RegExp(
  `%${NAME}%|\\{${NAME}\\}|%(?:env|ENV)${VARIABLE}%|(?:\\$env|\\$ENV|%q)${VARIABLE}|%[hpjrs]`,
  'g',
);
const ARGUMENT_AND_SEPARATORS = /(?:%arg(\d+)%|\{arg(\d+)\})[-/_]*/g;

/** Of a file name's 255 bytes, the rest is for `_rank<N>_pid<P>` and the longest of our own names. */
const NAME_BYTES = 200;

/** Expands `pattern`. No value can lead out of the folders that it spells, or make a name too long. */
export function expandPlaceholders(pattern: string, who: Identity, launchTime: Date): string {
  const expand = expander(who, launchTime);
  const path = pattern
    .replace(ARGUMENT_AND_SEPARATORS, (written, a, b) => (Number(a ?? b) < who.command.length ? written : ''))
    .split('/')
    .map((part) => (placeholdersIn(part).length > 0 ? expand(part).split('/').map(safeName).join('/') : part))
    .join('/');
  // An empty value in front must not turn the path into an absolute one.
  return /^(\/|%cwd%|\{cwd\})/.test(pattern) ? path : path.replace(/^\/+/, '');
}

/** The variables that expanding `pattern` reads, such as `SLURM_JOB_ID` for `%job%`. */
export function variablesNamedIn(pattern: string): string[] {
  return [...new Set(placeholdersIn(pattern).flatMap((name) => keyOf(name).variables ?? []))];
}

/** The leading folders of the folder `pattern` that are the same for every process; `.` if none. */
export function staticFolder(pattern: string): string {
  const first = pattern.search(PLACEHOLDER);
  if (first < 0) return pattern || '.';
  const slash = pattern.lastIndexOf('/', first);
  return slash < 0 ? '.' : pattern.slice(0, slash) || '/';
}

/** Whether `pattern` tells the ranks of a job apart. */
export function namesRank(pattern: string): boolean {
  return placeholdersIn(pattern).some(isRank);
}

export function replaceRanks(pattern: string, text: string): string {
  return pattern.replace(PLACEHOLDER, (written) => (isRank(nameOf(written)) ? text : written));
}

function isRank(name: string): boolean {
  return name === 'rank' || name === 'nid' || (name.startsWith('$') && holdsRank(name.slice(1)));
}

/** As in rocprofv3, a value may hold placeholders itself. Each is expanded once, so this always ends. */
function expander(who: Identity, launchTime: Date): (text: string) => string {
  const values = new Map<string, string>();
  const expand = (text: string): string =>
    text.replace(PLACEHOLDER, (written) => {
      const name = nameOf(written);
      if (!values.has(name)) {
        // Within its own value, a placeholder stays as written.
        values.set(name, written);
        const key = keyOf(name);
        const value = String(key.value(who, launchTime));
        values.set(name, key.isPath ? value : shorten(flatten(expand(value))));
      }
      return values.get(name) as string;
    });
  return expand;
}

function placeholdersIn(pattern: string): string[] {
  return (pattern.match(PLACEHOLDER) ?? []).map(nameOf);
}

/** One name for all spellings: `pid` for `%p` and `{pid}`, `$V` for `%env{V}%` and `%q{V}`. */
function nameOf(written: string): string {
  const variable = /.\{(.+)\}/.exec(written);
  return variable ? `$${variable[1]}` : (LETTERS[written.slice(1)] ?? written.slice(1, -1));
}

function keyOf(name: string): Key {
  if (name.startsWith('$')) return variableKey(name.slice(1), '');
  return KEYS[name] ?? { value: ({ command }) => argument(command[Number(name.slice('arg'.length))] ?? '') };
}

function variableKey(name: string, unset: string): Key {
  const clean = (text: string): string => text.replace(/^[\t /]+/, '').replace(/[\t /]/g, '_');
  return { value: (who) => clean(who.environment[name] ?? unset), variables: [name] };
}

function timeKey(name: string, format: string): Key {
  return {
    value: (who, launchTime) => addon.strftime(who.environment[name] || format, launchTime.getTime() / 1000),
    variables: [name],
    isPath: true,
  };
}

function tag({ command }: Identity): string {
  return argument(basename(command[0] ?? ''));
}

function args({ command }: Identity): string {
  return command.slice(1).map(argument).join('_');
}

function argument(text: string): string {
  return text.replaceAll('/', '_').replace(/^\.*_*/, '');
}

function flatten(text: string): string {
  return text.replace(/[/\p{Cc}]/gu, '_');
}

function safeName(name: string): string {
  return name === '..' ? '__' : shorten(flatten(name));
}

/** Keeps both ends, where the program's name and the pid usually are. A hash keeps names apart. */
function shorten(name: string): string {
  const bytes = Buffer.from(name);
  if (bytes.length <= NAME_BYTES) return name;
  const hash = `-${addon.checksum(bytes).toString(16).padStart(8, '0')}-`;
  const kept = (NAME_BYTES - hash.length) / 2;
  // A character that was cut in two decodes as U+FFFD.
  return `${bytes.subarray(0, kept)}${hash}${bytes.subarray(-kept)}`.replaceAll('\ufffd', '');
}
