// The time that tracing adds to a call, on the thread that makes it.
import { type Loop, plainLoop, timeLoop } from '../loop.js';
import { type Group, interleave, medianTimes } from '../measure.js';
import type { Row, Target } from '../report.js';
import { withLttng } from '../tracers/lttng.js';
import { timeOurs } from '../tracers/ours.js';
import { timeUftrace } from '../tracers/uftrace.js';

interface Case extends Partial<Loop> {
  readonly name: string;
  readonly workload: Loop['workload'];
  /** The target, in multiples of two `rdtsc`. */
  readonly floors: number;
  readonly lttngTarget?: Target;
}

const lttngTarget = { timesBelow: 10 };

const CASES: Case[] = [
  { name: '`hipGetDevice`, no arguments kept', workload: 'device', floors: 1.5, lttngTarget },
  { name: '`hipGetDevice`, 1 argument kept', workload: 'device', keepArguments: true, floors: 2.5 },
  { name: '`hipMemcpy2DAsync`, no arguments kept', workload: 'copy', floors: 1.5, lttngTarget },
  { name: '`hipMemcpy2DAsync`, 8 arguments kept', workload: 'copy', keepArguments: true, floors: 2.5 },
  { name: '`hipGetDevice` on two threads at once', workload: 'device', threads: 2, floors: 3 },
  { name: 'roctx push and pop', workload: 'range', floors: 3 },
];

export const calls: Group = (scale) =>
  withLttng(async (timeLttng) => {
    const rows: Row[] = [];
    for (const { name, floors, lttngTarget, ...settings } of CASES) {
      const loop: Loop = { threads: 1, calls: scale.million, keepArguments: false, ...settings };
      // The peers' loops then take about as long as ours.
      const shorter = { ...loop, calls: loop.calls / 10 };
      const samples = await interleave(scale, {
        floor: () => timeLoop([plainLoop], { ...loop, workload: 'rdtsc' }),
        untraced: () => timeLoop([plainLoop], loop),
        ours: (folder) => timeOurs(loop, folder),
        lttng: () => timeLttng(shorter),
        uftrace: (folder) => timeUftrace(shorter, folder),
      });
      const added = (tracer: keyof typeof samples) => medianTimes(samples[tracer], samples.untraced);
      const row = { measure: name, unit: 'ns', ours: added('ours') };
      rows.push(
        { ...row, beside: 'two `rdtsc`', other: medianTimes(samples.floor), target: { atMost: floors } },
        { ...row, beside: 'LTTng-UST', other: added('lttng'), target: lttngTarget },
        { ...row, beside: 'uftrace', other: added('uftrace') },
      );
    }
    return rows;
  });
