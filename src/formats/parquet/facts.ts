// The small tables: a process's steps, its agents, what it left unfinished, and the process itself.
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { placeOf } from '../../model/job/jobs';
import { runIdOf } from '../../model/job/run-id';
import { omissionLines, verdictOf } from '../../model/outcome/verdict';
import { recordCount } from '../../model/trace';
import { boolean, type Column, computed, fixedText, integer, NULL, text } from './columns';
import { agentName, type RecordColumns } from './records';
import { type Slice, writeList } from './table-file';

type Fill = (slice: Slice) => Float64Array;

const byIndex = (cellOf: (index: number) => number | undefined): Fill =>
  computed(({ first, length }, cells) => {
    for (let row = 0; row < length; row++) cells[row] = cellOf(first + row) ?? NULL;
  });

const texts = (textOf: (index: number) => string | undefined): Column<Slice> =>
  text(
    byIndex((index) => index),
    textOf,
  );

const listed =
  (list: Float64Array): Fill =>
  ({ first }) =>
    list.subarray(first);

export function writeSteps(out: ByteWriter, of: RecordColumns): void {
  const { allPhases, numbers, phases, starts, ends, launchStarts, launchEnds, length } = of.steps;
  const isWarmUp = (place: number): boolean => {
    const { skipped = 0, warmUp } = allPhases[phases[place] - 1];
    return numbers[place] <= skipped + warmUp;
  };
  // A step that was launched before the trace began has no times of launch.
  const launch = (times: Float64Array): Column<Slice> =>
    of.time(byIndex((place) => (launchEnds[place] > 0 ? times[place] : NULL)));
  const columns = {
    ...of.identity(),
    step: integer(listed(numbers)),
    phase: integer(listed(phases)),
    name: text(listed(phases), (phase) => allPhases[phase - 1].range ?? undefined),
    start_ns: of.time(listed(starts)),
    end_ns: of.time(listed(ends)),
    duration_ns: integer(byIndex((place) => ends[place] - starts[place])),
    unix_ns: of.unixTime(listed(starts)),
    launch_start_ns: launch(launchStarts),
    launch_end_ns: launch(launchEnds),
    warm_up: boolean(byIndex((place) => Number(isWarmUp(place)))),
  };
  writeList(out, columns, length);
}

export function writeAgents(out: ByteWriter, of: RecordColumns): void {
  const { agents } = of.process;
  const columns = {
    ...of.identity(),
    agent: texts((i) => agentName(agents[i])),
    name: texts((i) => agents[i].name),
    product: texts((i) => agents[i].productName),
    node_id: integer(byIndex((i) => (agents[i].mentionedAs ? NULL : agents[i].nodeId))),
    hip_device: integer(byIndex((i) => agents[i].hipDevice)),
    compute_units: integer(byIndex((i) => Number(agents[i].properties.cu_count) || NULL)),
  };
  writeList(out, columns, agents.length);
}

export function writeUnfinished(out: ByteWriter, of: RecordColumns): void {
  const { unfinished } = of.process;
  const starts = byIndex((i) => unfinished[i].startNs);
  const columns = {
    ...of.identity(),
    name: texts((i) => unfinished[i].name),
    domain: texts((i) => unfinished[i].operation.domain),
    start_ns: of.time(starts),
    unix_ns: of.unixTime(starts),
    thread: integer(byIndex((i) => unfinished[i].thread)),
    correlation_id: integer(byIndex((i) => unfinished[i].correlation || NULL)),
    range_name: texts((i) => unfinished[i].rangeName),
    ...of.source(byIndex((i) => unfinished[i].stack)),
  };
  writeList(out, columns, unfinished.length);
}

export function writeProcess(out: ByteWriter, of: RecordColumns): void {
  const { process, trace } = of;
  const { fate } = process;
  const verdict = verdictOf(trace);
  const columns = {
    ...of.identity(),
    world_size: integer(placeOf(trace, process)?.size ?? NULL),
    run_id: fixedText(runIdOf(trace)),
    command: fixedText(process.command.join(' ')),
    start_ns: of.time(process.startNs),
    end_ns: of.time(process.endNs),
    unix_ns: of.unixTime(process.startNs),
    records: integer(recordCount(process)),
    ending: fixedText(fate.how),
    exit_status: integer(fate.how === 'exited' ? fate.status : NULL),
    signal: fixedText(fate.how === 'killed' ? fate.signal : undefined),
    complete: boolean(verdict.complete === null ? NULL : Number(verdict.complete)),
    problems: fixedText(verdict.problems.map(({ message }) => message).join('\n')),
    omissions: fixedText(omissionLines(verdict).join('\n')),
  };
  writeList(out, columns, 1);
}
