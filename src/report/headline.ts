// A report's first lines: what limits the run, and how its time divides.
import { basename } from 'node:path';
import { PARTS, type Part, type Parts } from '../analysis/gpu/parts';
import { brief } from '../base/text/shorten-names';
import { counted, grouped } from '../base/text/text';
import { inUnitOf, percentText, timeText } from '../base/text/units';
import { makesHoles } from '../model/outcome/filters';
import { isSlow } from './of-steps';
import type { PartTimes, PhaseFigures, Report, Steps } from './report';

const NAME_WIDTH = 40;
/** A second part of this share is named beside the largest. */
const LARGE_SHARE = 0.2;
/** Less time than this, before or after the steady state, is not worth a word. */
const LEAST_NS = 1_000_000;
const MOST_FAMILIES = 4;
const MOST_PHASES = 3;

export const PART_WORDS: Parts<string> = {
  compute: 'compute',
  communication: 'exposed communication',
  copies: 'copies',
  idle: 'idle',
};

const timeOf = (parts: PartTimes, part: Part): number => parts[`${part}_ns`];
const sumOf = (parts: PartTimes): number => PARTS.reduce((sum, part) => sum + timeOf(parts, part), 0);
const largestFirst = (size: (part: Part) => number): Part[] => PARTS.toSorted((a, b) => size(b) - size(a));

/** The report's opening lines. The first one must make sense alone. */
export function headlineOf(report: Report): string[] {
  return [limitLine, courseLine, partsLine, familiesLine, slowestLine, phasesLine].flatMap(
    (lineOf) => lineOf(report) ?? [],
  );
}

/** What else the time without work may hold, as far as the input tells. */
function idleWords({ unknown, steady, problems, filtered }: Report): string {
  if (problems.length > 0 || filtered?.some(makesHoles)) return 'idle or not recorded';
  if (unknown.includes('copies') || unknown.includes("copy engines' copies")) return 'idle or copying';
  return steady?.shares_gpus ? 'idle or with another process' : 'idle';
}

function limitLine(report: Report): string | undefined {
  const { steps, steady, gpus, processes } = report;
  if (!steady?.parts || !gpus || steady.span_ns === 0) return undefined;
  const all = steady.parts;
  const overallShare = (part: Part): number => timeOf(all, part) / sumOf(all) || 0;
  const [overall] = largestFirst(overallShare);
  // A stall in every few steps is missing from the typical one.
  const typical = steps?.parts;
  const isTypical =
    typical && steps.count > 1 && largestFirst((part) => timeOf(typical, part))[0] === overall;
  const parts = isTypical ? typical : all;
  const share = (part: Part): number => timeOf(parts, part) / sumOf(parts) || 0;
  const [first, second] = largestFirst(share);
  const whole = `${percentText(share(first))} of ${isTypical ? 'a step' : 'the steady state'}`;
  const idle = idleWords(report);
  // The GPUs of one process may wait for each other.
  const blamesHost = idle === 'idle' && !steady.host_waits && gpus.length <= processes.length;
  const late = lateWords(report, steady.span_ns);
  const limit = late
    ? `limited by ${late}; ${first === 'idle' ? idle : first} for ${whole}`
    : first === 'idle'
      ? `${blamesHost ? 'limited by the host, ' : ''}${idle} for ${whole}`
      : `limited by ${first}, ${whole}`;
  const text = (part: Part, of: number): string => `; ${part === 'idle' ? idle : part} ${percentText(of)}`;
  const hidden = PARTS.find((part) => part !== first && overallShare(part) - share(part) >= LARGE_SHARE);
  const beside =
    (share(second) >= LARGE_SHARE && second !== hidden ? text(second, share(second)) : '') +
    (hidden ? `${text(hidden, overallShare(hidden))} of the steady state` : '');
  const program = programOf(report);
  return `${program ? `${program} on` : 'On'} ${gpusText(gpus)}: ${limit}${beside}`;
}

/** Where ranks wait that much for each other, neither the host nor the links are the limit. */
function lateWords({ findings: [first] }: Report, spanNs: number): string | undefined {
  if (!first || (first.at_stake_ns ?? 0) < LARGE_SHARE * spanNs) return undefined;
  if (first.rule === 'rank-jitter') return 'ranks that are late in turn';
  if (first.rule !== 'late-rank') return undefined;
  return first.rank === null ? 'a late rank' : `rank ${first.rank}, which comes late`;
}

/** The program of the process with the most kernel time. An interpreter goes by its script or module. */
function programOf({ processes }: Report): string | undefined {
  const { command } = processes.reduce((a, b) => ((b.kernel_ns ?? 0) > (a.kernel_ns ?? 0) ? b : a));
  if (!command) return undefined;
  const [program, ...rest] = command;
  const script = /^python[\d.]*$/.test(basename(program))
    ? rest.find((word, i) => word.endsWith('.py') || rest[i - 1] === '-m')
    : undefined;
  return brief(basename(script ?? program), NAME_WIDTH);
}

function gpusText(gpus: NonNullable<Report['gpus']>): string {
  const working = gpus.filter(({ kernel_ns, collective_ns }) => kernel_ns || collective_ns);
  const shown = working.length > 0 ? working : gpus;
  const [product, ...others] = new Set(shown.map(({ product }) => product));
  return product && others.length === 0
    ? `${grouped(shown.length)} ${brief(product.replace(/^(AMD|NVIDIA) (Instinct )?/, ''), NAME_WIDTH)}`
    : counted(shown.length, 'GPU');
}

function courseLine({ steps, steady, runs }: Report): string | undefined {
  if (!steady) return undefined;
  const { start_up_ns: startUpNs, span_ns, after_ns } = steady;
  const hasStartUp = startUpNs >= Math.max(LEAST_NS, steps?.median_ns ?? span_ns / 10);
  const course = steps
    ? stepsText(steps, steady.warm_up_ns, runs)
    : `${timeText(span_ns)} of work, in which no steps were found`;
  const after =
    after_ns >= Math.max(LEAST_NS, span_ns / 10) ? `; work goes on for ${timeText(after_ns)} after them` : '';
  return `${hasStartUp ? `${steady.begins_late ? 'Lead-in' : 'Start-up'} ${timeText(startUpNs)}, then ` : ''}${course}${after}`;
}

function stepsText(steps: Steps, warmUpNs: number, runs: number): string {
  const { count, warm_up, median_ns, min_ns, max_ns } = steps;
  const all = `${counted(count, 'step')}${runs > 1 ? ' a run' : ''}`;
  const warmUp =
    warm_up > 0
      ? `; the first${warm_up > 1 ? ` ${grouped(warm_up)} are` : ' is'} warm-up, ${timeText(warmUpNs)}`
      : '';
  if (count === 1 && warmUpNs >= median_ns / 10)
    return `${all}: ${timeText(median_ns)}, ${inUnitOf(median_ns, warmUpNs)} of them before the GPU gets going`;
  if (min_ns === max_ns) return `${all}: ${timeText(median_ns)}${warmUp}`;
  const [least, most] = [min_ns, max_ns].map((ns) => inUnitOf(median_ns, ns));
  return `${all}: median ${timeText(median_ns)} (${least} to ${most})${warmUp}`;
}

function partsLine(report: Report): string | undefined {
  const { steps, steady } = report;
  const hasSteps = steps && steps.count > 1;
  const parts = (hasSteps ? steps : steady)?.parts;
  if (!parts || sumOf(parts) === 0) return undefined;
  const wholeNs = sumOf(parts);
  const words = { ...PART_WORDS, idle: idleWords(report) };
  const [first, ...rest] = PARTS.filter(
    (part) => part === 'compute' || part === 'idle' || timeOf(parts, part) >= wholeNs / 200,
  ).map((part) => `${words[part]} ${inUnitOf(wholeNs, timeOf(parts, part))}`);
  const unit = timeText(wholeNs).split(' ')[1];
  return `${hasSteps ? 'A step' : 'Steady state'}: ${[`${first} ${unit}`, ...rest].join(' | ')}`;
}

function familiesLine({ families }: Report): string | undefined {
  const compute = families?.filter(({ name, total_ns }) => name !== 'collective' && total_ns > 0) ?? [];
  if (compute.every(({ name }) => name === 'other')) return undefined;
  const wholeNs = compute.reduce((sum, { total_ns }) => sum + total_ns, 0);
  const shares = compute
    .filter(({ total_ns }) => total_ns >= wholeNs / 100)
    .slice(0, MOST_FAMILIES)
    .map(({ name, total_ns }) => `${name} ${percentText(total_ns / wholeNs)}`);
  return `Compute: ${shares.join(', ')}`;
}

function nameOf({ rank, pid }: Report['processes'][number]): string | undefined {
  return rank !== null ? `rank ${rank}` : pid !== null ? `process ${pid}` : undefined;
}

function slowestLine(report: Report): string | undefined {
  const { steps, processes } = report;
  if (!steps || !isSlow(steps.max_ns, steps.median_ns)) return undefined;
  const { index, ns, parts, held_by, process, waited_for } = steps.slowest;
  const isOneOfMany = processes.filter(({ kernel_ns }) => kernel_ns !== 0).length > 1;
  const name = nameOf(processes[process]);
  const who = name ? ` of ${name}` : '';
  const step = `Slowest: step ${grouped(index)}${isOneOfMany ? who : ''}, ${timeText(ns)}`;
  if (waited_for !== undefined)
    return `${step}, waiting for ${nameOf(processes[waited_for]) ?? 'another rank'}`;
  const where = held_by === null ? '' : ` in '${brief(held_by)}'`;
  const typical = steps.parts;
  if (!parts || !typical) return `${step}${where && `, held up${where}`}`;
  const [grown] = largestFirst((part) => timeOf(parts, part) - timeOf(typical, part));
  return `${step}, ${inUnitOf(ns, timeOf(parts, grown))} of them ${grown === 'idle' ? idleWords(report) : grown}${where}`;
}

function phasesLine({ steps }: Report): string | undefined {
  if (!steps?.other_phases.length) return undefined;
  const name = ({ range }: PhaseFigures): string =>
    range === null || range === steps.range ? '' : ` of '${brief(range)}'`;
  const others = steps.other_phases
    .slice(0, MOST_PHASES)
    .map(
      (it) =>
        `${counted(it.count, 'step')}${name(it)}, ${it.count > 1 ? 'median ' : ''}${timeText(it.median_ns)}`,
    );
  const than = steps.range !== null && steps.other_phases.some(name) ? ` than '${brief(steps.range)}'` : '';
  return `Other phases${than}: ${others.join('; ')}`;
}
