// The CLI's peak resident memory, while it records and exports.
import { readFileSync } from 'node:fs';
import { type Loop, startLoop } from '../loop.js';
import { fewerRepeats, type Group, interleave, median } from '../measure.js';
import { expectInCsv, tracedLoop } from '../tracers/ours.js';

const POLL_MS = 5;

/** Empty once the process has gone. */
function procFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** The command is a stub. Node and the program are both its children, so `getrusage` would mix them up. */
function nodePeakMib(stub: number | undefined): number {
  const children = procFile(`${stub}/task/${stub}/children`).match(/\d+/g) ?? [];
  const node = children.find((pid) => procFile(`${pid}/cmdline`).includes('rocprof-ts.cjs'));
  return Number(procFile(`${node}/status`).match(/VmHWM:\s*(\d+)/)?.[1] ?? 0) / 1024;
}

async function peakMib(calls: number, folder: string): Promise<number> {
  const loop: Loop = { workload: 'device', threads: 1, calls, keepArguments: true };
  const stub = startLoop(tracedLoop(folder, ['csv', 'capture']), loop);
  let peak = 0;
  const polling = setInterval(() => {
    peak = Math.max(peak, nodePeakMib(stub.pid));
  }, POLL_MS);
  await stub.finally(() => clearInterval(polling));
  if (peak === 0) throw new Error("The CLI's Node process was not found in /proc.");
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
