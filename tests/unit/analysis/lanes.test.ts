import { expect, test } from 'vitest';
import { Lanes, type Overlap } from '../../../src/analysis/lanes';

/** Each lane's events: `a0` is the start of the first span at time 0, and `/a9` its end at 9. */
function eventsOf(overlap: Overlap, spans: [start: number, end: number][]): string[] {
  const events: string[][] = [];
  const letter = (tag: number): string => String.fromCharCode(97 + tag);
  const lanes = new Lanes(overlap, (lane, end, tag) => events[lane].push(`/${letter(tag)}${end}`));
  for (const [tag, [start, end]] of spans.entries()) {
    const lane = lanes.place(start, end, tag);
    events[lane] ??= [];
    events[lane].push(letter(tag) + start);
  }
  lanes.finish();
  return events.map((lane) => lane.join(' '));
}

const SPANS: [number, number][] = [
  [0, 9],
  [1, 4],
  [2, 6],
  [4, 9],
  [9, 9],
  [9, 9],
];

test('nested lanes move only a span that outlasts the one it begins in', () => {
  expect(eventsOf('nested', SPANS)).toEqual(['a0 b1 /b4 d4 /d9 /a9 e9 /e9 f9 /f9', 'c2 /c6']);
});

test('lanes without overlap take a span that begins as the last one ends', () => {
  expect(eventsOf('none', SPANS)).toEqual(['a0 /a9 e9 /e9 f9 /f9', 'b1 /b4 d4 /d9', 'c2 /c6']);
});

test('spans nest to any depth', () => {
  const ends: number[] = [];
  const lanes = new Lanes('nested', (_, end) => ends.push(end));
  for (let depth = 0; depth < 100; depth++) expect(lanes.place(depth, 299 - depth)).toBe(0);
  lanes.finish();
  expect(ends).toEqual(Array.from({ length: 100 }, (_, index) => 200 + index));
});
