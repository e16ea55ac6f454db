import { counted } from '../../base/text/text';
import type { Exported } from '../../formats/write';
import { foldedProblems, jobDeathOf, toldPids } from '../../model/job/first-death';
import { LAUNCHER_FIRST } from '../../model/job/missing-ranks';
import { byProcess } from '../../model/job/run-id';
import { partsOf } from '../../model/joined';
import { DOMAINS } from '../../model/operation';
import { holdUpText, notableHoldUp } from '../../model/outcome/held-up';
import { unfinishedLines } from '../../model/outcome/unfinished-lines';
import { isLeftOut, omissionLines, verdictOf } from '../../model/outcome/verdict';
import { type Problem, processesWithRecords, type Trace } from '../../model/trace';
import { whyNotTraceable } from '../../record/launch/program';
import type { Config } from '../flags/config';
import { kernelFilterLines } from './selection-lines';

const JOB_LAUNCHER = /(^|\/)(srun|mpirun|mpiexec|aprun|jsrun|flux)(\.\w+)?$/;
const CONTAINER_LAUNCHER = /(^|\/)(docker|podman|podman-hpc|apptainer|singularity|enroot|shifter|ch-run)$/;

/** The most lines of one sort, so that a hundred ranks with the same trouble do not fill the screen. */
const MAX_LINES = 8;

function atMost(lines: readonly string[], what: string): string[] {
  if (lines.length <= MAX_LINES + 1) return [...lines];
  return [...lines.slice(0, MAX_LINES), `and ${counted(lines.length - MAX_LINES, `more ${what}`)}`];
}

/** Lists problems. One of each kind comes first, so that many of one kind do not hide another. */
export function problemLines(problems: readonly Problem[]): string[] {
  const firsts = new Map(problems.toReversed().map((problem) => [problem.kind, problem]));
  const ordered = [...problems.filter((problem) => firsts.get(problem.kind) === problem), ...problems];
  return atMost([...new Set(ordered.map(({ message }) => `incomplete: ${message}`))], 'problem');
}

/** Which rank of a job died first, and what became of the others. */
export function deathLines(trace: Trace): readonly string[] {
  return jobDeathOf(trace)?.lines ?? [];
}

/** What `--quiet` still says. A process that is killed, or that makes no traced call, has lost no record by that. */
export function lossLines(problems: readonly Problem[]): string[] {
  return problemLines(problems.filter(({ kind }) => kind !== 'killed' && kind !== 'untraced'));
}

/** Says what the call stacks lack. For a journal, this looks up all their symbols. */
function stackNoteLines({ processes }: Trace): string[] {
  const notes = new Set(processes.flatMap(({ stacks }) => stacks?.notes ?? []));
  return atMost(
    Array.from(notes, (note) => `note: ${note}`),
    'note',
  );
}

/** What was written, how much it holds, and whether anything is missing. */
export function resultLines(trace: Trace, exported: Exported, whyEmpty: () => string): string[] {
  // That nothing was traced is said below, with the reason.
  const problems = problemLines(foldedProblems(trace).filter(({ kind }) => kind !== 'untraced'));
  const { length: unwritten } = exported.failures;
  if (unwritten > 0) problems.push(`incomplete: ${counted(unwritten, 'output')} could not be written.`);
  const dead = toldPids(trace);
  const unfinished = [
    ...deathLines(trace),
    ...atMost(trace.processes.filter(({ pid }) => !dead.has(pid)).flatMap(unfinishedLines), 'such line'),
  ];
  // The wording is rocprofv3's, which scripts search for.
  const files = exported.files.map((path) => `Opened result file: ${path}`);
  if (processesWithRecords(trace).length === 0)
    return [...files, `no trace: ${whyEmpty()}`, ...unfinished, ...problems];
  const { size } = exported.tooSmall;
  const heldUpNs = notableHoldUp(trace);
  return [
    ...files,
    recordCounts(trace),
    ...kernelFilterLines(trace, exported),
    ...newerFunctionLines(trace),
    ...(exported.showsStacks ? stackNoteLines(trace) : []),
    ...unfinished,
    ...(size > 0
      ? [`not written: ${counted(size, 'process', 'processes')} below --minimum-output-data`]
      : []),
    ...(exported.basis ? [`clocks: ${exported.basis}`] : []),
    ...(heldUpNs ? [`held up: ${holdUpText(heldUpNs)}`] : []),
    ...omissionLines(verdictOf(trace)),
    ...(problems.length > 0 ? problems : [soundnessOf(trace)]),
  ];
}

/** Notes the functions that our tables lack. The trace still counts as complete, since few programs call them. */
function newerFunctionLines({ processes }: Trace): Set<string> {
  const lines = processes
    .flatMap(({ newerFunctions = [] }) => newerFunctions)
    .map(
      ({ domain, count }) =>
        `not traced: ${counted(count, `${domain} function`)} newer than this rocprof-ts, if the program calls any. Update rocprof-ts.`,
    );
  return new Set(lines);
}

function soundnessOf({ isUnverified, overwritten }: Trace): string {
  if (isUnverified) return 'the input does not tell whether records were lost';
  return `complete: no record${overwritten ? ' of that time' : ''} was lost`;
}

function recordCounts(trace: Trace): string {
  const processes = processesWithRecords(trace);
  const totals = DOMAINS.flatMap((domain) => {
    const total = processes.reduce((sum, { counts }) => sum + (counts.get(domain) ?? 0), 0);
    return total > 0 ? [counted(total, domain, domain)] : [];
  });
  const { length } = byProcess(
    partsOf(trace).flatMap((part) => processesWithRecords(part).map((process) => ({ part, process }))),
  );
  return `records: ${totals.join(', ')}, from ${counted(length, 'process', 'processes')}`;
}

export function whyNoTrace(trace: Trace, { command, sources }: Config, nothingChosen?: string): string {
  const { processes, problems, fate } = trace;
  const [program] = command;
  if (sources.size === 0) return 'every tracing flag was turned off. Turn one on, such as --hip-trace.';
  if (isLeftOut(trace)) return 'this rank is not among --profile-mpi-ranks.';
  if (problems.some(({ kind }) => kind !== 'untraced' && kind !== 'killed'))
    return 'nothing could be recorded.';
  const untraceable = processes.length === 0 && whyNotTraceable(program);
  if (untraceable) return untraceable;
  if (processes.some(({ unfinished }) => unfinished.length > 0))
    return 'no traced call or range came to its end.';
  if (nothingChosen) return nothingChosen;
  const noCalls = `made no call that is traced by ${[...sources].map((source) => `--${source}-trace`).join(', ')}.`;
  if (JOB_LAUNCHER.test(program))
    return `${program} ${noCalls} If its ranks ran on other hosts, ${LAUNCHER_FIRST}`;
  if (CONTAINER_LAUNCHER.test(program))
    return `${program} ${noCalls} To trace a program in a container, start rocprof-ts inside it.`;
  if (fate.how === 'killed') return `${program} was ended by ${fate.signal}, and had ${noCalls}`;
  if (fate.how === 'exited' && fate.status)
    return `${program} exited with status ${fate.status}, and had ${noCalls}`;
  if (processes.length > 0) return `${program} ${noCalls} See --help for the other tracing flags.`;
  return `${program} ${noCalls} No process was seen to load ROCm.`;
}
