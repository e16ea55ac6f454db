import { whyNotTraceable } from '../launch/program';
import { DOMAINS } from '../model/operation';
import { counted } from '../model/text';
import type { Trace } from '../model/trace';
import type { Config } from './config';
import { type Exported, processesWithRecords } from './export';

/** Eight ranks with the same trouble need not fill the screen. */
const MAX_PROBLEMS = 8;

/** What was written, how much it holds, and whether anything is missing. */
export function closingLines(trace: Trace, exported: Exported, config: Config): string[] {
  const problems = [...new Set(trace.problems.map(({ message }) => `incomplete: ${message}`))];
  if (problems.length > MAX_PROBLEMS) {
    problems.splice(MAX_PROBLEMS, Infinity, `and ${counted(problems.length - MAX_PROBLEMS, 'more problem')}`);
  }
  if (processesWithRecords(trace).length === 0)
    return [`no trace: ${whyNoTrace(trace, config)}`, ...problems];
  return [
    // The wording is rocprofv3's, which scripts search for.
    ...exported.files.map((path) => `Opened result file: ${path}`),
    recordCounts(trace),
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

function whyNoTrace({ processes, problems }: Trace, { command, sources }: Config): string {
  if (sources.size === 0) return 'every tracing flag was turned off. Turn one on, such as --hip-trace.';
  if (problems.length > 0) return 'nothing could be recorded.';
  const flags = [...sources].map((source) => `--${source}-trace`).join(', ');
  const noCalls = `${command[0]} made no call that is traced by ${flags}.`;
  if (processes.length > 0) return `${noCalls} See --help for the other tracing flags.`;
  return (
    whyNotTraceable(command[0]) ?? `${noCalls} If it starts the GPU program, it must pass its environment on.`
  );
}
