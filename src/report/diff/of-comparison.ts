import { shortName, shortNames } from '../../analysis/kernels/short-names';
import { brief } from '../../base/text/shorten-names';
import { capitalised, counted, grouped } from '../../base/text/text';
import { bytesText, timeText } from '../../base/text/units';
import { omissionLines } from '../../model/outcome/verdict';
import { type Cell, type Document, figure, type Item, tableOf } from '../document';
import { lineText } from '../lines';
import {
  type Change,
  type Comparison,
  type FamilyChange,
  type Figures,
  type Judged,
  type Limits,
  type Regression,
  SECTIONS,
  type Section,
  type Whole,
} from './comparison';
import { added, changeText, firstLines, signed, wholeTitle } from './first-lines';

const HEADINGS = { kernels: 'Kernel', ranges: 'Range', calls: 'Function', copies: 'Copy' } as const;

const count = (calls: number): string => grouped(Number(calls.toFixed(1)));
const limitText = (share: number | null): string => `${Number((100 * Number(share)).toFixed(4))}%`;

function fromTo(
  before: number | null | undefined,
  after: number | null | undefined,
  spell: (value: number) => string,
): Cell {
  const [from, to] = [before, after].map((value) =>
    value === undefined ? '-' : value === null || Number.isNaN(value) ? 'unknown' : spell(value),
  );
  return { text: from === to ? to : `${from} → ${to}`, value: after ?? -1 };
}

const column = (key: keyof Figures, spell: (value: number) => string) => (change: Change) =>
  fromTo(change.base?.[key], change.new?.[key], spell);

function verdictOf(it: Change, section: Section): Cell {
  const { status, base, new: next, rank, waits_for_peers, other_work } = it;
  if (other_work) return { text: section === 'calls' ? 'fewer calls' : 'other work', value: 0 };
  const costsMore = it.added_ns > 0 && Number(next?.calls) > Number(base?.calls);
  if (section === 'calls' && status === 'faster' && costsMore) return { text: 'more calls', value: 0 };
  const ofMean = base && next ? next.total_ns / next.calls / (base.total_ns / base.calls) - 1 : Number.NaN;
  if (status === 'unknown' && Number.isFinite(ofMean))
    return { text: `${signed(ofMean)} in the mean`, value: ofMean };
  if (waits_for_peers && it.change !== null)
    return { text: `${signed(it.change)} with waiting`, value: it.change };
  return { text: `${changeText(it)}${rank === undefined ? '' : ` on rank ${rank}`}`, value: it.change ?? 0 };
}

const Adds = ({ added_ns }: { readonly added_ns: number }): Cell => figure(added_ns, added);

export function comparisonDocument(
  comparison: Comparison,
  names: readonly [string, string],
  most: number,
): Document {
  const { runs, limits, regressions, passed, families, operators, memory } = comparison;
  const kernelNames = comparison.kernels?.map(({ name }) => name) ?? [];
  const shorts = new Map(shortNames(kernelNames).map((short, i) => [kernelNames[i], short]));
  const isNews = ({ status, base, new: next }: Change): boolean =>
    !['same', 'unknown'].includes(status) || base?.calls !== next?.calls;
  const [kernels, ...others] = SECTIONS.map((section) =>
    tableOf(
      capitalised(section),
      comparison[section]?.toSorted((a, b) => Number(isNews(b)) - Number(isNews(a))) ?? null,
      most,
      {
        [HEADINGS[section]]: ({ name }) => (section === 'kernels' && shorts.get(name)) || name,
        Calls: column('calls', count),
        ...(section === 'copies'
          ? { Bytes: column('bytes', bytesText) }
          : { Median: column('median_ns', timeText) }),
        Adds,
        Change: (it) => verdictOf(it, section),
      },
    ),
  );
  const missing = [...SECTIONS, 'memory' as const].filter((section) => !comparison[section]);
  const gate = gateText(limits);
  return {
    title: `${names[0]} (${counted(runs.base, 'run')}) → ${names[1]} (${counted(runs.new, 'run')})`,
    verdict: firstLines(comparison, (name) => shorts.get(name) ?? name),
    lead: [
      ...Object.entries(comparison.left_out).flatMap(([side, omissions]) =>
        [
          ...omissionLines(omissions),
          ...(omissions.complete ? [] : ['unknown: whether records were lost']),
        ].map((line) => `${side.toUpperCase()}, ${line}.`),
      ),
      ...(SECTIONS.some((section) => comparison[section]?.some(({ status }) => status === 'unknown'))
        ? ['A side has only totals, so medians and noise are unknown.']
        : []),
      ...(missing.length > 0 ? [`Not compared, as not every run traced them: ${missing.join(', ')}.`] : []),
    ],
    tables: [
      ...kernels,
      ...tableOf('Kernels that changed name', families, most, {
        Family: ({ name }) => name,
        Names: ({ vanished, appeared }) => ({
          text: `${vanished.length} → ${appeared.length}`,
          value: appeared.length,
        }),
        Time: ({ base_ns, added_ns }) => fromTo(base_ns, base_ns + added_ns, timeText),
        Adds,
        Change: (it) => ({ text: changeText(it), value: it.change ?? 0 }),
      }),
      ...tableOf('Operators', operators, most, {
        Operator: ({ name }) => name,
        'GPU time': (it) => fromTo(it.base_gpu_ns, it.new_gpu_ns, timeText),
        Adds,
      }),
      ...others.flat(),
      ...tableOf('Memory', memory, most, {
        Memory: ({ name }) => name,
        Peak: (use) => fromTo(use.base_peak_bytes, use.new_peak_bytes, bytesText),
      }),
    ],
    conclusion: {
      title: !gate ? 'No limit' : passed ? 'Passed' : `Failed: ${counted(regressions.length, 'regression')}`,
      items: regressions.slice(0, 2 * most).map((it) => itemOf(it, comparison)),
      whenEmpty: gate
        ? `Within the limits: ${gate}.`
        : '--max-slowdown and --max-count-increase make this a gate.',
    },
  };
}

function gateText({ max_slowdown, max_count_increase, slowdown_of }: Limits): string {
  return [
    ...(max_slowdown === null
      ? []
      : [
          `${slowdown_of.join(', ').replace('whole', 'the whole')} at most ${limitText(max_slowdown)} slower`,
        ]),
    ...(max_count_increase === null ? [] : [`counts at most ${limitText(max_count_increase)} higher`]),
  ].join('; ');
}

function itemOf({ limit, section, name }: Regression, comparison: Comparison): Item {
  const { families, limits } = comparison;
  const over = ({ change }: Judged): string =>
    `${signed(Number(change))}, and the limit is ${limitText(limits.max_slowdown)}.`;
  const went = (from: number, to: number): string => `went from ${timeText(from)} to ${timeText(to)}`;
  if (section === 'whole') {
    const whole = comparison.whole as Whole;
    return { title: wholeTitle(whole), lines: [`It ${went(whole.base.ns, whole.new.ns)}: ${over(whole)}`] };
  }
  if (section === 'families') {
    const family = families.find((it) => it.name === name) as FamilyChange;
    const [from, to] = [family.vanished, family.appeared].map(
      ([first, ...more]) =>
        `${brief(shortName(first))}${more.length > 0 ? ` and ${grouped(more.length)} more` : ''}`,
    );
    const time = went(family.base_ns, family.base_ns + family.added_ns);
    const what = from === to ? `The launches of ${from} changed` : `${from} gave way to ${to}`;
    return { title: `Family ${name}`, lines: [`${what}. Their time ${time}: ${over(family)}`] };
  }
  const change = comparison[section]?.find((it) => it.name === name) as Change;
  const { base, new: next, rank } = change;
  const line =
    limit === 'max_count_increase'
      ? `Its count went from ${count(base?.calls ?? 0)} to ${count(next?.calls ?? 0)}, and the limit is ${limitText(limits.max_count_increase)} more.`
      : section === 'kernels'
        ? `The same launches${rank === undefined ? '' : ` of rank ${rank}`} take ${over(change)}`
        : `Its median ${went(Number(base?.median_ns), Number(next?.median_ns))}: ${over(change)}`;
  return {
    title: `${HEADINGS[section]} ${brief(section === 'kernels' ? shortName(name) : name, 80)}`,
    lines: [change.line ? `${line} It is launched at ${lineText(change.line)}.` : line],
  };
}
