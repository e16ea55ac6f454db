// A comparison's first lines: whether the program got slower, and where.

import { PARTS, type Part } from '../../analysis/gpu/parts';
import type { Line } from '../../analysis/lines/sites';
import { brief } from '../../base/text/shorten-names';
import { grouped } from '../../base/text/text';
import { inUnitOf, percentText, timeText } from '../../base/text/units';
import { PART_WORDS } from '../headline';
import { lineText } from '../lines';
import type { Comparison, Judged, Whole } from './comparison';

const MOST_NAMED = 3;
const MOST_FINDINGS = 2;
/** A larger growth is easier to read as a factor than in percent. */
const AS_FACTOR = 99;
/** What adds less than this share of the change does not explain it. */
const EXPLAINS = 0.1;
/** A kernel with this share of the kernels' time is worth naming if it vanishes. */
const LARGE = 0.1;

/** More noise than this share is not worth a figure. */
const MOST_NOISE = 10;

/** A change too small to print has no sign, and a time that is not gone has not fallen by 100%. */
export function signed(share: number): string {
  if (Math.abs(share) < 0.0005) return '0%';
  if (share > -1 && share <= -0.995) return `${Math.max(-99.9, 100 * share).toFixed(1)}%`;
  return `${share > 0 ? '+' : ''}${percentText(share)}`;
}

export const added = (ns: number): string => `${ns < 0 ? '-' : ns > 0 ? '+' : ''}${timeText(Math.abs(ns))}`;
export const wholeTitle = ({ name }: Whole): string => (name === 'step' ? 'The median step' : 'The span');

export function changeText({ status, change, noise }: Judged): string {
  if (change === null || noise === null) return status;
  if (status === 'same' && noise > MOST_NOISE) return `${signed(change)} (too uneven)`;
  if (status === 'same') return `${signed(change)} (noise ${percentText(noise)})`;
  return `${change >= AS_FACTOR ? `${grouped(Math.round(1 + change))}x` : signed(change)} ${status}`;
}

export function firstLines(comparison: Comparison, shortOf: (kernel: string) => string): string[] {
  const { whole, new_findings } = comparison;
  const findings = whole?.status === 'slower' ? new_findings.slice(0, MOST_FINDINGS) : [];
  return [
    ...(whole ? [wholeLine(whole), ...partsLine(whole)] : []),
    ...findings.map(({ rule, evidence }) => `New finding, ${rule}: ${evidence}`),
    ...(whole && whole.status !== 'same' ? explanations(comparison, whole, shortOf) : []),
    ...goneLine(comparison, shortOf),
  ];
}

function wholeLine(whole: Whole): string {
  const { base, new: next } = whole;
  const steps =
    base.steps === next.steps
      ? ''
      : `; ${grouped(Number(base.steps))} → ${grouped(Number(next.steps))} steps`;
  return `${wholeTitle(whole)}: ${timeText(base.ns)} → ${timeText(next.ns)}, ${changeText(whole)}${steps}`;
}

function partsLine({ base, new: next }: Whole): string[] {
  const [before, after] = [base.parts, next.parts];
  if (!before || !after) return [];
  const mostNs = Math.max(base.ns, next.ns);
  const parts = PARTS.flatMap((part) => {
    const times = [before[`${part}_ns`], after[`${part}_ns`]];
    const isShown = part === 'compute' || part === 'idle' || Math.max(...times) >= mostNs / 200;
    return isShown ? [`${PART_WORDS[part]} ${times.map((ns) => inUnitOf(mostNs, ns)).join(' → ')}`] : [];
  });
  return [`In ${timeText(mostNs).split(' ')[1]}: ${parts.join(' | ')}`];
}

/** Kernels and operators explain the GPU's time. The host's ranges explain its idle time, unless a finding does. */
function explanations(comparison: Comparison, whole: Whole, shortOf: (kernel: string) => string): string[] {
  const { kernels, operators, ranges, copies, families, new_findings } = comparison;
  const changeNs = whole.new.ns - whole.base.ns;
  const grew = (part: Part): boolean =>
    whole.base.parts && whole.new.parts
      ? (whole.new.parts[`${part}_ns`] - whole.base.parts[`${part}_ns`]) / changeNs >= EXPLAINS
      : part === 'idle';
  function line(
    what: string,
    all: readonly { name: string; added_ns: number; line?: Line }[] | null,
  ): string[] {
    const named = (all ?? [])
      .filter(({ added_ns }) => added_ns / changeNs >= EXPLAINS)
      .sort((a, b) => Math.abs(b.added_ns) - Math.abs(a.added_ns))
      .slice(0, MOST_NAMED)
      .map(
        ({ name, added_ns, line }) =>
          `${brief(name)} ${added(added_ns)}${line ? ` at ${lineText(line)}` : ''}`,
      );
    return named.length > 0 ? [`${what}: ${named.join(', ')}`] : [];
  }
  const renamed = new Set(families.flatMap(({ vanished, appeared }) => [...vanished, ...appeared]));
  const onGpu = [
    ...families.map((it) => ({ ...it, name: `the family ${it.name}` })),
    ...(kernels ?? []).flatMap((it) => (renamed.has(it.name) ? [] : [{ ...it, name: shortOf(it.name) }])),
  ];
  return [
    ...(grew('compute') || grew('communication')
      ? [...line('Kernels', onGpu), ...line('Operators', operators)]
      : []),
    ...(grew('copies') ? line('Copies', copies) : []),
    ...(grew('idle') && new_findings.length === 0 ? line('Ranges', ranges) : []),
  ];
}

function goneLine({ kernels, families }: Comparison, shortOf: (kernel: string) => string): string[] {
  const allNs = (kernels ?? []).reduce((sum, { base }) => sum + (base?.total_ns ?? 0), 0);
  const renamed = new Set(families.flatMap(({ vanished }) => vanished));
  const gone = (kernels ?? [])
    .filter((it) => !it.new && !renamed.has(it.name) && Number(it.base?.total_ns) >= LARGE * allNs)
    .slice(0, MOST_NAMED)
    .map(
      ({ name, base }) =>
        `${brief(shortOf(name))} (${percentText(Number(base?.total_ns) / allNs)} of the kernels' time)`,
    );
  return gone.length > 0 ? [`Gone from NEW: ${gone.join(', ')}`] : [];
}
