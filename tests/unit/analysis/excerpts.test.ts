// What the page's timeline is given, of traces that are too large to draw whole.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { excerptsIn } from '../../../src/analysis/excerpts/excerpts.js';
import { excerptsOf } from '../../../src/analysis/excerpts/lanes.js';
import { measure } from '../../../src/analysis/measure.js';
import { subjectsOf } from '../../../src/analysis/subjects.js';
import { memoryTrace, type PlainProcess, SEEDED } from '../../support/made-up/memory-trace.js';
import { tempFolder } from '../../support/temp.js';

const NAMING = { mangled: false, truncate: false, rename: false };
const subjectsIn = (...processes: PlainProcess[]) => subjectsOf([[memoryTrace(...processes)]], NAMING);
const kernel = (start: number, end: number, stream = 0) => ({
  ...{ operation: 'KERNEL_DISPATCH_COMPLETE', name: 'k', agent: 1 },
  ...{ start, end, stream },
});

test('merged slices keep every record and its time, within the bound', () => {
  const folder = tempFolder();
  const work = fc.array(fc.tuple(fc.nat(1e6), fc.nat(1e5), fc.nat(2)), { minLength: 50, maxLength: 300 });
  fc.assert(
    fc.property(work, (drawn) => {
      let now = 1;
      const dispatches = drawn.map(([gap, ns, stream]) => {
        now += gap + ns;
        return kernel(now - ns, now, stream);
      });
      const [subject] = subjectsIn({ dispatches }).subjects;
      const [{ lanes, leftOut }] = excerptsOf(subject, [{ fromNs: -1e12, toNs: 1e12 }], 20, folder);
      const rows = lanes.flatMap((lane) => lane.rows.map(({ slices }) => slices));
      const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
      expect(rows.flat().length).toBeLessThanOrEqual(20);
      expect([sum(rows.flat().map((it) => it.count)), leftOut]).toEqual([drawn.length, 0]);
      expect(sum(rows.flat().map((it) => it.busyNs))).toBe(sum(drawn.map(([, ns]) => ns)));
      expect(rows.every((row) => row.every((it, i) => i === 0 || row[i - 1].end <= it.start))).toBe(true);
    }),
    SEEDED,
  );
});

test('of many ranks, eight are shown, with the least compute and the most', () => {
  const ranks = Array.from({ length: 100 }, (_, rank) => ({
    pid: 1 + rank,
    dispatches: [kernel(10, 1000 + ((rank * 37 + 11) % 100))],
  }));
  const [{ processes }] = excerptsIn(measure(subjectsIn(...ranks), tempFolder()), tempFolder());
  const ends = processes.map(({ lanes }) => lanes[0].rows[0].slices[0].end);
  expect([ends.length, Math.min(...ends), Math.max(...ends)]).toEqual([8, 1000, 1099]);
});

test("a stretch is the same moment in each process, whatever its clock's origin", () => {
  const dispatches = [kernel(100, 200), kernel(1100, 1200)];
  const { subjects } = subjectsIn({ pid: 1, dispatches }, { pid: 2, originNs: 1000n, dispatches });
  const fromNs = subjects[0].shiftNs + 1050;
  const starts = subjects.map((subject) => {
    const [{ lanes }] = excerptsOf(subject, [{ fromNs, toNs: fromNs + 200 }], 10, tempFolder());
    return lanes[0].rows[0].slices.map(({ start }) => start);
  });
  expect(starts).toEqual([[1100], [100]]);
});

test('a lone step is not called the median', () => {
  const calls = [{ domain: 'MARKER_API' as const, name: 'step', start: 1, end: 2000 }];
  const dispatches = [{ ...kernel(10, 1000), enqueued: 5 }];
  const [only] = excerptsIn(measure(subjectsIn({ calls, dispatches }), tempFolder()), tempFolder());
  expect(only.step?.role).toBe('Only');
});
