// Packs and titles the excerpts that page/timeline draws.
import type { Excerpt } from '../../analysis/excerpts/excerpts';
import type { ExcerptLane } from '../../analysis/excerpts/lanes';
import type { Slice } from '../../analysis/excerpts/rows';
import type { Subject } from '../../analysis/subjects';
import { brief } from '../../base/text/shorten-names';
import { counted, grouped } from '../../base/text/text';
import { timeText } from '../../base/text/units';
import type { PackedSlice, PlottedExcerpt, PlottedTimeline } from '../page/data';
import { Labels } from './labels';
import { chart, hint, processTitle, section, visible } from './markup';

const STEERING =
  'Wheel or W and S to zoom, drag or A and D to pan, double-click to fit a slice, and 0 to reset.';

const slicesIn = (lanes: readonly ExcerptLane[]): Slice[] =>
  lanes.flatMap(({ rows }) => rows.flatMap(({ slices }) => slices));

/** `processCount` is of the whole input. */
export function timelineSection(excerpts: readonly Excerpt[], processCount: number): string {
  const all = excerpts
    .flatMap(({ processes }) => processes)
    .flatMap(({ subject, lanes }) => slicesIn(lanes).map((slice) => ({ process: subject.process, slice })))
    .sort((a, b) => b.slice.longestNs - a.slice.longestNs);
  if (all.length === 0) return '';
  const labels = new Labels();
  for (const { process, slice } of all) labels.labelOf(process, slice);
  const timeline: PlottedTimeline = {
    excerpts: excerpts.map((excerpt) => plotted(excerpt, labels, processCount)),
    labels: labels.labels,
    details: labels.details,
  };
  const { hasCut, isSpent } = labels.budget;
  const cut = hasCut || isSpent ? ' Some names are cut or left out, to keep the page small.' : '';
  return section('Timeline', chart('timeline', timeline) + hint(STEERING + cut));
}

function plotted(excerpt: Excerpt, labels: Labels, processCount: number): PlottedExcerpt {
  const { fromNs, toNs, step, isLaunchesOnly, processes } = excerpt;
  const zeroNs = step && !isLaunchesOnly ? step.span.fromNs : fromNs;
  const links = { count: 0 };
  return {
    title: titleOf(excerpt),
    note: notesOn(excerpt, processCount).join(' '),
    fromNs: fromNs - zeroNs,
    toNs: toNs - zeroNs,
    processes: processes
      .filter(({ lanes }) => lanes.length > 0)
      .map(({ subject, lanes }) => {
        const linkOf = linksIn(lanes, links);
        const pack = (slice: Slice, index: number, row: readonly Slice[]): PackedSlice => {
          const { start, end, count, busyNs } = slice;
          const gap = Math.round(start) - Math.round(row[index - 1]?.end ?? zeroNs - subject.shiftNs);
          const plain = [
            gap,
            Math.round(end) - Math.round(start),
            labels.labelOf(subject.process, slice),
          ] as const;
          if (count > 1) return [...plain, 0, 0, count, Math.round((100 * busyNs) / (end - start) || 0)];
          const [detail, link] = [labels.detailOf(slice), linkOf.get(slice) ?? 0];
          return detail || link ? [...plain, detail, link] : plain;
        };
        return {
          title: processTitle(subject),
          lanes: lanes.map((lane) => ({
            title: visible(brief(laneTitle(subject, lane))),
            isGpu: lane.agent >= 0,
            rows: lane.rows.map(({ slices }) => slices.map(pack)),
          })),
        };
      }),
  };
}

/** Numbers each call that has GPU work in the excerpt, and that work with it. */
function linksIn(lanes: readonly ExcerptLane[], links: { count: number }): Map<Slice, number> {
  const single = (of: readonly ExcerptLane[]): Slice[] =>
    slicesIn(of).filter(({ count, link }) => count === 1 && link > 0);
  const calls = new Map(single(lanes.filter(({ kind }) => kind === 'calls')).map((it) => [it.link, it]));
  const linkOf = new Map<Slice, number>();
  for (const work of single(lanes.filter(({ agent }) => agent >= 0))) {
    const call = calls.get(work.link);
    if (!call) continue;
    const link = linkOf.get(call) ?? ++links.count;
    linkOf.set(call, link).set(work, link);
  }
  return linkOf;
}

function titleOf({ step, isLaunchesOnly }: Excerpt): string {
  if (!step) return 'Steady state';
  if (isLaunchesOnly) return `Launches of step ${step.number}`;
  return `${step.role} step: ${step.number}, ${timeText(step.span.toNs - step.span.fromNs)}`;
}

function notesOn({ fromNs, of, step, isLaunchesOnly, processes }: Excerpt, processCount: number): string[] {
  const merged = processes.flatMap(({ lanes }) => slicesIn(lanes)).filter(({ count }) => count > 1);
  const mergedCount = merged.reduce((sum, { count }) => sum + count, 0);
  const leftOut = processes.reduce((sum, it) => sum + it.leftOut, 0);
  const showsLaunches = step && !isLaunchesOnly && fromNs < step.span.fromNs;
  return [
    `0 is ${timeText(showsLaunches ? step.span.fromNs : fromNs)} into the trace.`,
    step && processCount > 1 && `The step is that of ${processTitle(of.subject)}.`,
    step?.aheadNs && `The host began to launch this step ${timeText(step.aheadNs)} before the step began.`,
    processes.length < processCount &&
      `${processes.length} of ${grouped(processCount)} processes are shown, from the least compute to the most.`,
    mergedCount > 0 &&
      `${grouped(mergedCount)} short records are merged into ${counted(merged.length, 'slice')}.`,
    leftOut > 0 && `Left out, on quieter lanes or nested deeper: ${counted(leftOut, 'record')}.`,
  ].filter((note) => typeof note === 'string');
}

function laneTitle({ process: { givenNames }, hardware }: Subject, { kind, id, agent }: ExcerptLane): string {
  if (agent < 0) return `${kind}, ${givenNames?.threads.get(id) ?? `thread ${id}`}`;
  const given = kind === 'stream' ? givenNames?.streams.get(id) : undefined;
  return `${hardware[agent]?.name ?? 'GPU'}, ${given ?? `${kind} ${id}`}`;
}
