import { brief } from '../base/text/shorten-names';
import { counted, grouped } from '../base/text/text';
import { bytesText, percentText, timeText } from '../base/text/units';
import { omissionLines } from '../model/verdict';
import { type Change, type Comparison, type Figures, type Limits, SECTIONS } from './compare';
import { type Cell, type Document, type Item, tableOf } from './document';

const HEADINGS = { kernels: 'Kernel', ranges: 'Range', calls: 'Function', copies: 'Copy' } as const;

const signed = (share: number): string => `${share > 0 ? '+' : ''}${percentText(share)}`;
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

function verdictOf({ status, median_change: change, noise, base, new: next }: Change): Cell {
  const ofMean = base && next ? next.total_ns / next.calls / (base.total_ns / base.calls) - 1 : Number.NaN;
  if (status === 'unknown' && Number.isFinite(ofMean))
    return { text: `${signed(ofMean)} in the mean`, value: ofMean };
  if (change === null || noise === null) return { text: status, value: 0 };
  return {
    text:
      status === 'same' ? `${signed(change)} (noise ${percentText(noise)})` : `${signed(change)} ${status}`,
    value: change,
  };
}

export function comparisonDocument(
  comparison: Comparison,
  names: readonly [string, string],
  most: number,
): Document {
  const { runs, limits, regressions, passed, memory } = comparison;
  const isNews = ({ status, base, new: next }: Change): boolean =>
    !['same', 'unknown'].includes(status) || base?.calls !== next?.calls;
  const tables = SECTIONS.flatMap((section) =>
    tableOf(
      section[0].toUpperCase() + section.slice(1),
      comparison[section]?.toSorted((a, b) => Number(isNews(b)) - Number(isNews(a))) ?? null,
      most,
      {
        [HEADINGS[section]]: ({ name }) => name,
        Calls: column('calls', count),
        Total: column('total_ns', timeText),
        ...(section === 'copies'
          ? { Bytes: column('bytes', bytesText) }
          : { Median: column('median_ns', timeText) }),
        Change: verdictOf,
      },
    ),
  );
  const missing = [...SECTIONS, 'memory' as const].filter((section) => !comparison[section]);
  const gate = gateText(limits);
  return {
    title: `${names[0]} (${counted(runs.base, 'run')}) → ${names[1]} (${counted(runs.new, 'run')})`,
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
      ...tables,
      ...tableOf('Memory', memory, most, {
        Memory: ({ name }) => name,
        Peak: (use) => fromTo(use.base_peak_bytes, use.new_peak_bytes, bytesText),
      }),
    ],
    conclusion: {
      title: !gate ? 'No limit' : passed ? 'Passed' : `Failed: ${counted(regressions.length, 'regression')}`,
      items: regressionItems(comparison, 2 * most),
      whenEmpty: gate
        ? `Within the limits: ${gate}.`
        : '--max-slowdown and --max-count-increase make this a gate.',
    },
  };
}

function gateText({ max_slowdown, max_count_increase, slowdown_of }: Limits): string {
  return [
    ...(max_slowdown === null ? [] : [`${slowdown_of.join(', ')} at most ${limitText(max_slowdown)} slower`]),
    ...(max_count_increase === null ? [] : [`counts at most ${limitText(max_count_increase)} higher`]),
  ].join('; ');
}

function regressionItems(comparison: Comparison, most: number): Item[] {
  const { max_slowdown, max_count_increase } = comparison.limits;
  return comparison.regressions.slice(0, most).map(({ limit, section, name }) => {
    const {
      base,
      new: next,
      median_change,
    } = (comparison[section] ?? []).find((it) => it.name === name) as Change;
    const line =
      limit === 'max_slowdown'
        ? `Its median went from ${timeText(Number(base?.median_ns))} to ${timeText(Number(next?.median_ns))}: ${signed(Number(median_change))}, and the limit is ${limitText(max_slowdown)}.`
        : `Its count went from ${count(base?.calls ?? 0)} to ${count(next?.calls ?? 0)}, and the limit is ${limitText(max_count_increase)} more.`;
    return { title: `${HEADINGS[section]} ${brief(name, 80)}`, lines: [line] };
  });
}
