// The CLI's peak resident memory, while it records and exports.
import { cliPeakMib } from '../cli-memory.js';
import { type Loop, startLoop } from '../loop.js';
import { fewerRepeats, type Group, interleave, median } from '../measure.js';
import { expectInCsv, tracedLoop } from '../tracers/ours.js';

async function peakMib(calls: number, folder: string): Promise<number> {
  const loop: Loop = { workload: 'device', threads: 1, calls, keepArguments: true };
  const peak = await cliPeakMib(startLoop(tracedLoop(folder, ['csv', 'capture']), loop));
  await expectInCsv(loop, folder);
  return peak;
}

export const memory: Group = async (scale) => {
  const { million } = scale;
  const samples = await interleave(fewerRepeats(scale), {
    short: (folder) => peakMib(million, folder),
    long: (folder) => peakMib(10 * million, folder),
  });
  const row = { measure: 'CLI peak memory, 10 million calls', unit: 'MiB', ours: median(samples.long) };
  return [
    { ...row, beside: '1 million calls', other: median(samples.short), target: { atMost: 1.1 } },
    { ...row, beside: 'the limit', other: 150, target: { atMost: 1 } },
  ];
};
