// The time that the tracer adds to a call that it does not record.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Loop, plainLoop, timeLoop } from '../loop.js';
import { expectRecords, type Group, interleave, medianTimes, type Times } from '../measure.js';
import type { Row } from '../report.js';
import { RECORD_NAMES, underOurs } from '../tracers/ours.js';

/** The target for one call, in multiples of two `rdtsc`. */
const FLOORS = 0.25;

const WORKLOADS = [
  { name: '`hipGetDevice`', workload: 'device', calls: 1, states: ['paused', 'excluded'] },
  { name: '`hipMemcpy2DAsync`', workload: 'copy', calls: 1, states: ['paused', 'excluded'] },
  { name: 'roctx push and pop', workload: 'range', calls: 2, states: ['paused'] },
] as const;

/** The loop's last call comes after a resume, which shows that the tracer was there. */
async function timeIdle(state: 'paused' | 'excluded', loop: Loop, folder: string): Promise<Times> {
  const name = RECORD_NAMES[loop.workload];
  const flags = state === 'paused' ? ['--selected-regions'] : ['--api-exclude-regex', name];
  const times = await timeLoop([...underOurs(['-r', '-f', 'csv', ...flags], folder), plainLoop], loop);
  const rows = readdirSync(folder).flatMap((file) => readFileSync(join(folder, file), 'utf8').split('\n'));
  const count = (text: string) => rows.filter((row) => row.includes(`"${text}"`)).length;
  expectRecords('rocprof-ts', count(name), state === 'paused' ? 1 : 0);
  expectRecords('rocprof-ts', count('hipInit'), state === 'paused' ? 0 : 1);
  return times;
}

export const idle: Group = async (scale) => {
  const rows: Row[] = [];
  for (const { name, workload, calls, states } of WORKLOADS) {
    const loop: Loop = { workload, threads: 1, calls: 2 * scale.million, keepArguments: false, batches: 500 };
    const samples = await interleave<string, Times>(scale, {
      floor: () => timeLoop([plainLoop], { ...loop, workload: 'rdtsc' }),
      untraced: () => timeLoop([plainLoop], loop),
      ...Object.fromEntries(
        states.map((state) => [state, (folder: string) => timeIdle(state, loop, folder)]),
      ),
    });
    for (const state of states) {
      rows.push({
        measure: `${name}, ${state}`,
        unit: 'ns',
        ours: medianTimes(samples[state], samples.untraced),
        beside: 'two `rdtsc`',
        other: medianTimes(samples.floor),
        target: { atMost: calls * FLOORS },
      });
    }
  }
  return rows;
};
