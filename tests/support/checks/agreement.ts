// Checks that the five formats of one process agree.
import { expect } from 'vitest';
import { CALL_CATEGORIES, type Span, type Views } from './five-formats.js';

type Detail = 'thread' | 'id' | 'ancestor';

/** What CSV puts before a name that a spreadsheet would run. */
const FORMULA_GUARD = /^'(?=[\s\p{Cc}]*[=+\-@])/u;

const key = ({ category, name, start, end }: Span): string =>
  `${start} ${end} ${category} ${JSON.stringify(name)}`;

/** Spans as lines of text, which compare equal in any order. */
const lines = (spans: readonly Span[], ...details: Detail[]): string[] =>
  spans.map((span) => [key(span), ...details.map((detail) => span[detail])].join(' ')).sort();

export const only = (spans: readonly Span[], ...categories: string[]): Span[] =>
  spans.filter(({ category }) => categories.includes(category));

const without = (spans: readonly Span[], ...categories: string[]): Span[] =>
  spans.filter(({ category }) => !categories.includes(category));

/** JSON holds the most, so the others are compared with it, less what each is known to leave out. */
export function expectSameRecords({ csv, json, pftrace, otf2, rocpd }: Views): void {
  expect(lines(rocpd, 'thread', 'id', 'ancestor')).toEqual(lines(json, 'thread', 'id', 'ancestor'));
  const drawn = without(json, 'scratch_memory');
  expect(lines(pftrace, 'thread', 'id', 'ancestor')).toEqual(lines(drawn, 'thread', 'id', 'ancestor'));
  expect(lines(otf2, 'thread')).toEqual(
    lines(
      drawn.filter(({ isMark }) => !isMark),
      'thread',
    ),
  );

  const bare = (spans: readonly Span[]) =>
    spans.map((span) => ({ ...span, name: span.name.replace(FORMULA_GUARD, '') }));
  for (const [detail, ...lacking] of [
    ['id', 'scratch_memory'],
    ['thread', 'memory_copy', 'memory_allocation'],
  ] as [Detail, ...string[]][]) {
    expect(lines(without(bare(csv), ...lacking), detail)).toEqual(
      lines(without(bare(json), ...lacking), detail),
    );
  }
}

const callsById = (json: readonly Span[]): Map<bigint | undefined, Span> =>
  new Map(only(json, ...CALL_CATEGORIES).map((call) => [call.id, call]));

/** Both timelines draw a call directly in its ancestor. Times alone cannot tell that of one at its edge. */
export function expectSameNesting({ json, pftrace, otf2 }: Views): number {
  const calls = callsById(json);
  const pair = (child: Span, parent?: Span): string => `${key(child)} in ${parent && key(parent)}`;
  const nested = [...calls.values()].flatMap((call) => {
    const outer = calls.get(call.ancestor);
    const isInside = outer && outer.start < call.start && call.start < call.end && call.end < outer.end;
    return isInside ? [pair(call, outer)] : [];
  });
  for (const timeline of [pftrace, otf2]) {
    const drawn = new Set(timeline.map((span) => pair(span, span.parent)));
    expect(nested.filter((it) => !drawn.has(it))).toEqual([]);
  }
  return nested.length;
}

/** Each kernel and copy has one arrow, from the outermost API call above its id, or else from the range with it. */
export function expectSameFlows({ json, flows }: Views): number {
  const calls = callsById(json);
  const outermost = (call?: Span): Span | undefined =>
    call && (outermost(calls.get(call.ancestor)) ?? (call.category === 'marker_api' ? undefined : call));
  const arrow = (from: Span, to: Span): string => `${lines([from], 'id')} to ${lines([to], 'id')}`;
  const caused = only(json, 'kernel_dispatch', 'memory_copy').flatMap((work) => {
    const cause = outermost(calls.get(work.id)) ?? calls.get(work.id);
    return cause ? [arrow(cause, work)] : [];
  });
  expect(flows.map(({ from, to }) => arrow(from, to)).sort()).toEqual(caused.sort());
  return caused.length;
}
