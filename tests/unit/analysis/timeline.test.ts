import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ArrowEnds, Arrows, joinArrows } from '../../../src/analysis/timeline/arrows';
import { type Ends, NO_TRACK, type Overlap } from '../../../src/analysis/timeline/lanes';
import { Timeline } from '../../../src/analysis/timeline/timeline';
import { Memo } from '../../../src/base/memo';
import { SEEDED } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

type Span = [start: number, end: number, track?: number];
const folder = tempFolder();

/** Each lane's events in the order given, with the index of the span that each begins or ends. */
function draw(overlap: Overlap, spans: Span[]) {
  const timeline = new Timeline({ trackBy: 'track', overlap, keep: [] }, folder);
  const [start, end, track] = [0, 1, 2].map((cell) => Float64Array.from(spans, (span) => span[cell] ?? 0));
  timeline.add([{ length: spans.length, start, end, track, correlation: Float64Array.from(spans.keys()) }]);
  const events: { span: number; time: number; isEnd: boolean; depth: number }[][] = [];
  const open: number[][] = [];
  const close = ({ lane, time }: Ends, at: number) =>
    events[lane[at]].push({ span: open[lane[at]].pop() as number, time: time[at], isEnd: true, depth: 0 });
  for (const { rows, lane, ends, endsBefore } of timeline.slices()) {
    for (let row = 0, next = 0; row < rows.length; row++) {
      while (next < endsBefore[row]) close(ends, next++);
      if (lane[row] === NO_TRACK) continue;
      if (lane[row] === events.length) for (const list of [events, open]) list.push([]);
      const span = rows.correlation[row];
      events[lane[row]].push({
        span,
        time: rows.start[row],
        isEnd: false,
        depth: open[lane[row]].push(span),
      });
    }
  }
  const last = timeline.lastEnds();
  for (let at = 0; at < last.length; at++) close(last, at);
  return { events, lanes: timeline.lanes };
}

/** `a0` is the start of the first span at time 0, and `/a9` its end at 9. */
const spelled = (overlap: Overlap, spans: Span[]) =>
  draw(overlap, spans).events.map((lane) =>
    lane.map(({ span, time, isEnd }) => `${isEnd ? '/' : ''}${'abcdef'[span]}${time}`).join(' '),
  );

const SPANS: Span[] = [
  [0, 9],
  [1, 4],
  [2, 6],
  [4, 9],
  [9, 9],
  [9, 9],
];

test('nested lanes move only a slice that outlasts the one it begins in', () => {
  expect(spelled('nested', SPANS)).toEqual(['a0 b1 /b4 d4 /d9 /a9 e9 /e9 f9 /f9', 'c2 /c6']);
});

test('lanes without overlap take a slice that begins as the last one ends', () => {
  expect(spelled('none', SPANS)).toEqual(['a0 /a9 e9 /e9 f9 /f9', 'b1 /b4 d4 /d9', 'c2 /c6']);
});

test('slices nest to any depth', () => {
  const depths = Array.from({ length: 10_000 }, (_, depth) => depth);
  const { events } = draw(
    'nested',
    depths.map((depth) => [depth, 19_999 - depth]),
  );
  expect(events.map((lane) => lane.map(({ time }) => time))).toEqual([
    [...depths, ...depths.map((n) => n + 10_000)],
  ]);
});

test('random slices keep their times and tracks, on lanes whose events are in order', () => {
  const span = fc.tuple(fc.nat(300), fc.nat(40), fc.constantFrom(0, 7, 2 ** 40, Number.NaN, NO_TRACK));
  const shape = fc.tuple(
    fc.array(span, { size: 'max', maxLength: 200 }),
    fc.nat(60),
    fc.constantFrom('nested', 'none'),
  );
  fc.assert(
    fc.property(shape, ([pattern, repeats, overlap]) => {
      const spans = Array.from({ length: repeats }, (_, n) =>
        pattern.map(([start, length, track]): Span => [start + 290 * n, start + 290 * n + length, track]),
      ).flat();
      const { events, lanes } = draw(overlap, spans);
      const found: Span[] = spans.map(() => [0, 0, NO_TRACK]);
      for (const [number, lane] of events.entries()) {
        expect(lane.every(({ time }, at) => at === 0 || lane[at - 1].time <= time)).toBe(true);
        if (overlap === 'none') expect(lane.every(({ depth }) => depth <= 1)).toBe(true);
        for (const { span, time, isEnd } of lane) {
          found[span][Number(isEnd)] = time;
          found[span][2] = lanes[number].track;
        }
      }
      expect(found.join(' ')).toBe(spans.map((it) => (it[2] === NO_TRACK ? [0, 0, NO_TRACK] : it)).join(' '));
      expect(new Set(lanes.map(({ track, index }) => `${track} ${index}`)).size).toBe(events.length);
    }),
    { ...SEEDED, numRuns: 30 },
  );
});

test('any three ids have one key, numbered by first use', () => {
  const id = fc.oneof(fc.nat(6), fc.constantFrom(Number.NaN, 2 ** 32, 2 ** 40));
  fc.assert(
    fc.property(fc.array(fc.tuple(id, id, id), { size: 'max', maxLength: 1500 }), (triples) => {
      const memo = new Memo((...ids) => ids.join());
      expect(triples.map((ids) => memo.get(...ids))).toEqual(triples.map(String));
      expect(memo.values).toEqual([...new Set(triples.map(String))]);
    }),
    { ...SEEDED, numRuns: 20 },
  );
});

test('arrows are counted and numbered for more calls than memory holds', () => {
  const arrows = new Arrows(folder);
  const timeline = new Timeline(
    { trackBy: 'track', overlap: 'none', keep: [], heads: { arrows, cause: 'call' } },
    folder,
  );
  const causes = [1, 2, 3, 4, 2 ** 20].map((n) => n * 2 ** 20 + 5);
  const batches = causes.map((_, round) => Float64Array.of(0, Number.NaN, ...causes.slice(round)));
  timeline.add(batches.map((call) => ({ length: call.length, call })));
  expect([0, 5, ...causes].map((cause) => arrows.countFrom(cause))).toEqual([0, 0, 1, 2, 3, 4, 5]);
  expect([2, 1, 2, 2].map((index) => arrows.takeNumber(causes[index]))).toEqual([2, 1, 1, 0]);
  arrows.close();
});

test('each head is joined with the tail of its cause, if there is one', () => {
  const ids = (size: number) => fc.array(fc.nat(9000), { size: 'max', maxLength: size });
  fc.assert(
    fc.property(ids(12_000), ids(6000), (calls, work) => {
      const [tails, heads, known] = [new ArrowEnds(folder), new ArrowEnds(folder), new Set(calls)];
      for (const cause of known) tails.addEnd(cause, cause % 5, 10 * cause);
      for (const [time, cause] of work.entries()) heads.addEnd(cause, time % 3, time);
      const drawn: string[] = [];
      joinArrows(tails, heads, (...ends) => drawn.push(ends.join()));
      const expected = [...work.entries()]
        .filter(([, cause]) => known.has(cause))
        .sort((a, b) => a[1] - b[1]);
      expect(drawn).toEqual(expected.map(([time, cause]) => [cause % 5, 10 * cause, time % 3, time].join()));
    }),
    { ...SEEDED, numRuns: 12 },
  );
});
