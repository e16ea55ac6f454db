// Reading a trace of PyTorch's profiler: one real step, repeated, in the layout that the profiler writes.
import { appendFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type KinetoEvent, kinetoFixture, unpacked } from '../../support/kineto.js';
import { medianOf, timeCli, timeCommand, type Usage } from '../commands.js';
import { expectRecords, fewerRepeats, type Group, inScratchFolder, interleave } from '../measure.js';

const STEP_MICROSECONDS = 100_000;
/** What differs from step to step. */
const MOVING = /(?<="(?:ts|correlation|id)": )([\d.]+)/;

function spelt({ args, ...event }: KinetoEvent): string {
  const value = (it: unknown): string =>
    Array.isArray(it) ? `[${it.map(value).join(', ')}]` : JSON.stringify(it);
  const members = (object: object): string =>
    Object.entries(object)
      .map(([key, it]) => `"${key}": ${value(it)}`)
      .join(', ');
  return `  {\n    ${members(event)}${args ? `,\n    "args": {\n      ${members(args)}\n    }` : ''}\n  }`;
}

/** Returns how many kernels it has. */
function writeTrace(path: string, bytes: number): number {
  const { traceEvents, ...header } = JSON.parse(unpacked(kinetoFixture('healthy')));
  const events = (traceEvents as KinetoEvent[]).filter(({ ph }) => ph !== 'M');
  const ids = events.flatMap(({ args }) => Number(args?.correlation) || []);
  const stepIds = Math.max(...ids) - Math.min(...ids) + 1;
  const pieces = events.map(spelt).join(',\n').split(MOVING);
  const moved = (step: number, piece: string, index: number): string => {
    if (index % 2 === 0) return piece;
    const [whole, fraction] = piece.split('.');
    const stride = pieces[index - 1].endsWith('"ts": ') ? STEP_MICROSECONDS : stepIds;
    return `${Number(whole) + step * stride}${fraction ? `.${fraction}` : ''}`;
  };
  writeFileSync(path, `${JSON.stringify(header).slice(0, -1)}, "traceEvents": [\n`);
  let steps = 0;
  for (; statSync(path).size < bytes; steps++)
    appendFileSync(path, (steps ? ',\n' : '') + pieces.map((it, i) => moved(steps, it, i)).join(''));
  appendFileSync(path, '\n]}');
  return steps * events.filter(({ cat }) => cat === 'kernel').length;
}

async function timeReport(path: string, kernels: number): Promise<Usage> {
  const usage = await timeCli(['report', path, '--json']);
  const rows: { calls: number }[] = JSON.parse(usage.stdout).kernels;
  expectRecords(
    '`report`',
    rows.reduce((sum, { calls }) => sum + calls, 0),
    kernels,
  );
  return usage;
}

export const pytorch: Group = (scale) =>
  inScratchFolder(async (scratch) => {
    const path = join(scratch, 'trace.json');
    const kernels = writeTrace(path, 200 * scale.million);
    const parse = 'JSON.parse(fs.readFileSync(process.argv[1], "utf8"))';
    const samples = await interleave(fewerRepeats(scale), {
      summary: (folder) => timeCli(['convert', path, '-S', '-d', folder]),
      report: () => timeReport(path, kernels),
      parse: () => timeCommand([process.execPath, '-e', parse, path]),
    });
    rmSync(path);
    const { peakMib } = await timeReport(path, writeTrace(path, 2000 * scale.million));
    const row = { unit: 'ms', beside: '`JSON.parse`', other: medianOf(samples.parse), target: { atMost: 1 } };
    return [
      { ...row, measure: 'Reading 200 MB from PyTorch, for `-S`', ours: medianOf(samples.summary) },
      { ...row, measure: '`report` on the same', ours: medianOf(samples.report) },
      {
        measure: 'Peak memory of `report`, 2 GB from PyTorch',
        ...{ unit: 'MiB', ours: peakMib, beside: 'the limit', other: 300, target: { atMost: 1 } },
      },
    ];
  });
