import { constants } from 'node:os';
import type { Exported } from '../export/export';
import { whyNotTraceable } from '../launch/program';
import { DOMAINS } from '../model/operation';
import { counted } from '../model/text';
import { type Ending, processesWithRecords, type Trace } from '../model/trace';
import type { Config } from './config';

/** Eight ranks with the same trouble need not fill the screen. */
const MAX_PROBLEMS = 8;

/** What was written, how much it holds, and whether anything is missing. */
export function resultLines(trace: Trace, exported: Exported, whyEmpty: () => string): string[] {
  const problems = [...new Set(trace.problems.map(({ message }) => `incomplete: ${message}`))];
  if (problems.length > MAX_PROBLEMS) {
    problems.splice(MAX_PROBLEMS, Infinity, `and ${counted(problems.length - MAX_PROBLEMS, 'more problem')}`);
  }
  // The wording is rocprofv3's, which scripts search for.
  const files = exported.files.map((path) => `Opened result file: ${path}`);
  if (processesWithRecords(trace).length === 0) return [...files, `no trace: ${whyEmpty()}`, ...problems];
  const { size } = exported.tooSmall;
  return [
    ...files,
    recordCounts(trace),
    ...(size > 0
      ? [`not written: ${counted(size, 'process', 'processes')} below --minimum-output-data`]
      : []),
    ...(problems.length > 0 ? problems : ['complete: no record was lost']),
  ];
}

function recordCounts(trace: Trace): string {
  const processes = processesWithRecords(trace);
  const totals = DOMAINS.flatMap((domain) => {
    const total = processes.reduce((sum, { counts }) => sum + (counts.get(domain) ?? 0), 0);
    return total > 0 ? [counted(total, domain, domain)] : [];
  });
  return `records: ${totals.join(', ')}, from ${counted(processes.length, 'process', 'processes')}`;
}

export function whyNoTrace(
  { processes, problems }: Trace,
  { command, sources }: Config,
  ending: Ending,
): string {
  if (sources.size === 0) return 'every tracing flag was turned off. Turn one on, such as --hip-trace.';
  if (problems.length > 0) return 'nothing could be recorded.';
  const flags = [...sources].map((source) => `--${source}-trace`).join(', ');
  const untraceable = processes.length === 0 && whyNotTraceable(command[0]);
  if (untraceable) return untraceable;
  const noCalls = `made no call that is traced by ${flags}.`;
  const failure = failureIn(ending);
  if (failure) return `${command[0]} ${failure}, and had ${noCalls}`;
  const cure =
    processes.length > 0
      ? 'See --help for the other tracing flags.'
      : 'If it starts the GPU program, it must pass its environment on.';
  return `${command[0]} ${noCalls} ${cure}`;
}

function failureIn(ending: Ending): string | undefined {
  if ('status' in ending) return ending.status ? `exited with status ${ending.status}` : undefined;
  const [name] = Object.entries(constants.signals).find(([, number]) => number === ending.signal) ?? [];
  return `was ended by ${name ?? `signal ${ending.signal}`}`;
}
