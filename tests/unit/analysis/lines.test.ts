// GPU time by line and by stack, on made-up stacks.
import { expect, test } from 'vitest';
import { Busy } from '../../../src/analysis/gpu/parts';
import { Exposure } from '../../../src/analysis/lines/exposure';
import type { Site } from '../../../src/analysis/lines/sites';
import type { Frame } from '../../../src/model/stacks/stacks';
import { analyse } from '../../../src/report/analyse';
import { compare } from '../../../src/report/diff/compare';
import { flameOf, flameSection } from '../../../src/report/html/flame';
import { reportDocument } from '../../../src/report/of-report';
import { plainText } from '../../../src/report/text';
import { memoryTrace } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const frame = (file: string, line: number): Frame => ({ kind: 'python', function: 'f', file, line });

/** One kernel of `ns` for each entry. */
function analysed(launches: readonly (readonly [frames: Frame[], ns: number])[]) {
  let end = 0;
  const dispatches = launches.map(([frames, ns], index) => {
    const start = end;
    end += ns;
    return {
      operation: 'KERNEL_DISPATCH_COMPLETE',
      name: 'add',
      agent: 1,
      stack: frames.length && index + 1,
      start,
      end,
    };
  });
  const trace = memoryTrace({ dispatches });
  const stacks = {
    length: launches.length + 1,
    at: (index: number) => launches[index - 1]?.[0] ?? [],
    notes: ['app has no lines.'],
  };
  const processes = trace.processes.map((process) => ({ ...process, stacks }));
  return analyse(
    [[{ ...trace, processes }]],
    { mangled: false, truncate: false, rename: false },
    tempFolder(),
  );
}

test('files of one name are told apart, work without a stack counts, and notes are shown', () => {
  const { report } = analysed([
    [[frame('/me/a/net.py', 3), frame('torch/x.py', 1)], 300],
    [[frame('/me/a/net.py', 3), frame('torch/x.py', 2)], 200],
    [[frame('/me/b/net.py', 3)], 400],
    [[], 100],
  ]);
  const text = plainText(reportDocument(report, 5), 100).replace(/ +/g, ' ');
  expect(text).toContain('Note: app has no lines.');
  expect(text).toContain(
    'a/net.py:3 f 2 500 ns 50% add\nb/net.py:3 f 1 400 ns 40% add\n(no line) 1 100 ns 10% add',
  );
});

test('the lines and the flame graph are bounded, and keep the largest', () => {
  const launches = Array.from({ length: 12_000 }, (_, at): [Frame[], number] => [
    [frame('/me/main.py', at % 7), frame('/me/net.py', at + 1)],
    at === 9000 ? 1e6 : 10,
  ]);
  const { report, charts } = analysed(launches);
  const { lines = [], kernels } = report;
  expect([lines.length, lines[0].line, lines.at(-1)?.rest]).toEqual([10_001, 9001, true]);
  expect(lines.reduce((sum, { gpu_ns }) => sum + gpu_ns, 0)).toBe(kernels?.[0].total_ns);
  const { stacks = [] } = charts();
  const { boxes, labels, leftOutNs } = flameOf(stacks);
  expect(leftOutNs).toBe(10);
  expect(boxes.filter(([, , ns]) => ns === 1e6).map(([, label]) => labels[label][1])).toEqual([
    'f (net.py:9001)',
    'add',
  ]);
  expect(flameSection(stacks).length).toBeLessThan(1e6);
});

test('a collective that compute hides is not exposed, however long it is', () => {
  const [hidden, exposed] = [1, 2].map(
    (line): Site => ({ line: { function: 'f', file: 'a', line, binary: null } }),
  );
  const exposure = new Exposure({ fromNs: 0, toNs: 1000 });
  exposure.add(0, Busy.Communication, 0, 500, hidden);
  exposure.add(0, Busy.Compute, 10, 300, undefined);
  exposure.add(0, Busy.Compute, 200, 520, undefined);
  exposure.add(0, Busy.Communication, 500, 600, exposed);
  expect([...exposure.collectives.values()]).toEqual([10, 80]);
});

test('diff names the line of a kernel that got slower', () => {
  const reportOf = (ns: number) =>
    analysed(Array.from({ length: 50 }, () => [[frame('/me/net.py', 3)], ns])).report;
  expect(compare([reportOf(10_000)], [reportOf(20_000)], {}).kernels).toMatchObject([
    { status: 'slower', line: { file: '/me/net.py', line: 3 } },
  ]);
});
