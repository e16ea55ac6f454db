import { basename } from 'node:path';
import type { Device, OperatorTime } from '../analysis/figures';
import { brief } from '../base/text/shorten-names';
import { capitalised, counted, grouped } from '../base/text/text';
import { rateText, timeText } from '../base/text/units';
import { holdUpText } from '../model/outcome/held-up';
import { omissionLines } from '../model/outcome/verdict';
import { bytes, share, TIMING, time } from './cells';
import { type Document, figure, tableOf } from './document';
import { headlineOf } from './headline';
import { kernelTables } from './kernel-tables';
import { linesTable } from './lines';
import { rankTable } from './rank-table';
import type { Finding, Report } from './report';

export function deviceNamer({ processes }: Report): (device: Device) => string {
  const hasHosts = new Set(processes.map(({ hostname }) => hostname)).size > 1;
  return ({ hostname, name }) => (hasHosts && hostname ? `${hostname} ${name}` : name);
}

export function findingTitle({ rule, at_stake_ns }: Finding): string {
  return at_stake_ns === null ? rule : `${rule}, up to ${timeText(at_stake_ns)}`;
}

/** The report for people, with `most` rows in each table. The table of GPUs always has room for a whole node. */
export function reportDocument(report: Report, most: number): Document {
  const nameOf = deviceNamer(report);
  const name = ({ name }: { name: string }): string => name;
  const mostDevices = Math.max(most, 10);
  return {
    title: `Report on ${subjectOf(report)}`,
    verdict: [...(report.died?.lines.map(capitalised) ?? []), ...headlineOf(report)],
    lead: leadOf(report),
    tables: [
      ...rankTable(report, most),
      ...tableOf('GPUs', report.gpus, mostDevices, {
        GPU: (gpu) => (gpu.product ? `${nameOf(gpu)} (${gpu.product})` : nameOf(gpu)),
        Span: (gpu) => time(gpu.span_ns),
        Busy: (gpu) => share(gpu.busy_ns, gpu.span_ns),
        Idle: (gpu) => share(gpu.idle_ns, gpu.span_ns),
        Kernels: (gpu) => time(gpu.kernel_ns),
        Copies: (gpu) => time(gpu.copy_ns),
        Collectives: (gpu) => time(gpu.collective_ns),
      }),
      ...kernelTables(report, most),
      ...linesTable(report.lines, most),
      ...tableOf('Operators', report.operators ?? null, most, {
        Operator: operatorTitle,
        Calls: ({ calls }) => figure(calls, grouped),
        Launches: ({ launches }) => figure(launches, grouped),
        'GPU time': ({ gpu_ns }) => time(gpu_ns),
      }),
      ...tableOf('Calls', report.calls, most, { Function: name, ...TIMING }),
      ...tableOf('Ranges', report.ranges, most, {
        Range: name,
        ...TIMING,
        'GPU time': (range) => time(range.gpu_ns),
      }),
      ...tableOf('Copies', report.copies, mostDevices, {
        Copy: name,
        Copies: TIMING.Calls,
        Total: TIMING.Total,
        Bytes: (copy) => bytes(copy.bytes),
        Bandwidth: (copy) => figure(copy.bytes_per_second, rateText),
      }),
      ...tableOf('Memory', report.memory, mostDevices, {
        Memory: nameOf,
        Peak: (use) => bytes(use.peak_bytes),
        Leaked: (use) => bytes(use.leaked_bytes),
      }),
      ...tableOf('Failed calls', report.errors, most, {
        Error: (error) => `${error.name} from ${error.functions.join(', ')}`,
        Calls: (error) => figure(error.calls, grouped),
      }),
    ],
    conclusion: {
      title: 'Findings',
      items: report.findings.map((finding) => ({
        title: findingTitle(finding),
        lines: [finding.evidence, `Next: ${finding.next_step}`],
      })),
      whenEmpty: report.totals_only
        ? 'The rules need a timeline, which this input lacks.'
        : 'No rule found a fault.',
    },
  };
}

/** With the shapes of the inputs that have any: `aten::mm [8,64] [64,32]`. */
function operatorTitle({ name, input_shapes }: OperatorTime): string {
  return [name, ...(input_shapes?.match(/\[\d[\d,]*\]/g) ?? [])].join(' ');
}

const PROGRAM_WIDTH = 40;

function subjectOf({ processes, runs, records, totals_only }: Report): string {
  const programs = [...new Set(processes.flatMap(({ command }) => command?.[0] || []))];
  const counts = [
    ...(runs > 1 ? [counted(runs, 'run')] : []),
    counted(processes.length, 'process', 'processes'),
    counted(records, 'record'),
  ];
  if (totals_only) return `the totals of ${counts.toSpliced(-2, 1).join(', ')}`;
  if (programs.length !== 1) return counts.join(', ');
  const [path] = programs;
  const program = path.length > PROGRAM_WIDTH ? brief(basename(path), PROGRAM_WIDTH) : path;
  return `${program}: ${counts.join(', ')}`;
}

const asSentence = (line: string): string => `${capitalised(line)}.`;

function leadOf(report: Report): string[] {
  const { problems, complete, unknown, held_up_ns, stack_notes = [], launch_latency: latency } = report;
  const lacks = [...unknown, ...(complete === null ? ['whether records were lost'] : [])];
  return [
    ...problems.slice(0, 3).map((problem) => `Incomplete: ${problem}`),
    ...(problems.length > 3 ? [`Incomplete: ${counted(problems.length - 3, 'more problem')}.`] : []),
    ...(report.failed ?? []).slice(0, 3).map((failure) => `Failed: ${failure}`),
    ...(report.unfinished ?? []).slice(0, 6).map(asSentence),
    ...omissionLines(report).map((line) => `${asSentence(line)} The figures are of the rest.`),
    ...(held_up_ns ? [`Held up: ${holdUpText(held_up_ns)}`] : []),
    ...(report.clocks ? [`Clocks: ${report.clocks.basis}`] : []),
    ...stack_notes.slice(0, 3).map((note) => `Note: ${note}`),
    ...(stack_notes.length > 3
      ? [`Note: --json has ${counted(stack_notes.length - 3, 'more note')} on call stacks.`]
      : []),
    ...(lacks.length > 0 ? [`Unknown from this input: ${lacks.join(', ')}.`] : []),
    ...(latency
      ? [
          `From launch to start, a kernel took ${timeText(latency.median_ns)} (median) and ${timeText(latency.p99_ns)} (p99).`,
        ]
      : []),
  ];
}
