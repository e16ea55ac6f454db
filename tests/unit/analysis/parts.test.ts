// Where steps and the steady state go, beside a count of every nanosecond.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mapParts, PARTS, wholeOf } from '../../../src/analysis/gpu/parts';
import { measure } from '../../../src/analysis/measure';
import { runsOf } from '../../../src/analysis/runs';
import { subjectsOf } from '../../../src/analysis/subjects';
import { memoryTrace, type PlainProcess, SEEDED } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const NAMING = { mangled: false, truncate: false, rename: false };
const STEP_NS = 40;
const tmp = tempFolder();

const randomWork = fc.record({
  part: fc.constantFrom('compute', 'communication', 'copies'),
  agent: fc.constantFrom(1, 2),
  enqueued: fc.nat(6 * STEP_NS),
  delay: fc.nat(30),
  ns: fc.integer({ min: 1, max: 50 }),
});
const randomJob = fc.array(
  fc.record({
    origin: fc.nat(300),
    steps: fc.nat(5),
    work: fc.array(randomWork, { minLength: 1, maxLength: 30 }),
  }),
  { minLength: 1, maxLength: 3 },
);

interface Work {
  part: string;
  agent: number;
  start: number;
  end: number;
}

function processOf(pid: number, origin: number, steps: number, work: Work[]): PlainProcess {
  const dispatch = (it: Work) => ({
    ...it,
    operation: 'KERNEL_DISPATCH_COMPLETE',
    name: it.part === 'compute' ? 'k' : 'ncclDevKernel_Generic',
  });
  const copy = (it: Work) => ({ ...it, operation: 'MEMORY_COPY_HOST_TO_DEVICE', sourceAgent: 0 });
  const records = work.map(({ part, ...it }) => Object.defineProperty(it, 'part', { value: part }) as Work);
  return {
    pid,
    originNs: BigInt(origin),
    calls: Array.from({ length: steps }, (_, i) => ({
      domain: 'MARKER_API' as const,
      name: 'step',
      start: 20 + i * STEP_NS,
      end: 15 + (i + 1) * STEP_NS,
    })),
    dispatches: records.filter(({ part }) => part !== 'copies').map(dispatch),
    copies: records.filter(({ part }) => part === 'copies').map(copy),
  };
}

function counted(work: Work[], from: number, to: number) {
  const times = { compute: 0, communication: 0, copies: 0, idle: 0 };
  for (let at = from; at < to; at++)
    times[
      PARTS.find((part) => work.some((it) => it.part === part && it.start <= at && at < it.end)) ?? 'idle'
    ]++;
  return times;
}

test('the parts of steps, of the steady state and of the curves are those of a count of each nanosecond', () => {
  let stepsSeen = 0;
  fc.assert(
    fc.property(randomJob, (job) => {
      const works = job.map(({ work }) =>
        work.map(({ delay, ns, ...it }) => ({
          ...it,
          start: it.enqueued + delay,
          end: it.enqueued + delay + ns,
        })),
      );
      const trace = memoryTrace(
        ...job.map(({ origin, steps }, i) => processOf(10 + i, origin, steps, works[i])),
      );
      const { processes, gpus, utilisation, phases } = measure(subjectsOf(runsOf(trace), NAMING), tmp, {
        curves: true,
        range: 'step',
      });
      for (const [i, { phases, steady }] of processes.entries()) {
        const onGpus = [1, 2]
          .map((agent) => works[i].filter((it) => it.agent === agent))
          .filter((it) => it.length);
        const kernelNs = onGpus.map((work) => {
          const { compute, communication } = counted(work, steady.fromNs, steady.toNs);
          return compute + communication;
        });
        const worked = onGpus.filter((_, gpu) => kernelNs[gpu] >= Math.max(...kernelNs) / 100);
        const expected = (from: number, to: number) => {
          const each = worked.map((work) => counted(work, from, to));
          const busy = mapParts((part) =>
            part === 'idle' ? 0 : Math.floor(each.reduce((sum, it) => sum + it[part], 0) / each.length),
          );
          return { ...busy, idle: to - from - wholeOf(busy) };
        };
        expect(steady.parts).toEqual(expected(steady.fromNs, steady.toNs));
        for (const { starts, ends, parts } of phases) {
          stepsSeen += starts.length;
          for (const [step, start] of starts.entries())
            expect(mapParts((part) => parts[part][step])).toEqual(expected(start, ends[step]));
        }
      }
      for (const phase of phases) expect(wholeOf(phase.typicalParts())).toBe(phase.median.ns);
      for (const [line, gpu] of gpus.entries()) {
        const users = processes.filter((it) => it.gpus.includes(gpu));
        const work = users.flatMap(({ subject: { index, shiftNs, hardware } }) =>
          works[index]
            .filter(({ agent }) => hardware[agent] === gpu.hardware)
            .map((it) => ({ ...it, start: it.start + shiftNs, end: it.end + shiftNs })),
        );
        const [first, last] = [
          Math.min(...work.map((it) => it.start)),
          Math.max(...work.map((it) => it.end)),
        ];
        const steadyTimes = Array.from({ length: last - first }, (_, i) => first + i).filter((at) =>
          users.some(
            ({ steady, subject }) =>
              steady.fromNs <= at - subject.shiftNs && at - subject.shiftNs < steady.toNs,
          ),
        );
        expect([gpu.spanNs, gpu.idleNs]).toEqual([
          steadyTimes.length,
          steadyTimes.filter((at) => counted(work, at, at + 1).idle).length,
        ]);
        const { startNs, stepNs, lines } = utilisation;
        const curve = lines[line].values.map((_, i) =>
          counted(work, startNs + i * stepNs, startNs + (i + 1) * stepNs),
        );
        expect(lines[line].parts).toEqual(mapParts((part) => curve.map((it) => it[part] / stepNs)));
      }
    }),
    SEEDED,
  );
  expect(stepsSeen).toBeGreaterThan(100);
});
